"""A method's entry and files, as a sweep stores them and as a later command finds them again."""

from pathlib import Path

from wflopt.benchmarks.archive import sources
from wflopt.benchmarks.archive.store import Manifest, StoredMethod
from wflopt.benchmarks.provenance.places import METHOD, Places, each_text
from wflopt.benchmarks.provenance.used_files import (
    Inputs,
    code_digest,
    is_users,
    merged,
    variables_digest,
)
from wflopt.benchmarks.suites.entries import Entry


def store_method(
    folder: Path, manifest: Manifest, entry: Entry, file: Path | None, places: Places
) -> None:
    """Fill in how a suite would list it, and copy a user's method's own file."""
    stored, own = manifest.methods[entry.label], places.for_method(entry.method, entry.parameters)
    method = Path(entry.method).name if METHOD in own.project else entry.method
    parameters = own.named(entry.parameters)
    stored.entry = entry.model_dump() | {"method": method, "parameters": parameters}
    if file is None:
        return
    stored.layout = own.layout()
    if METHOD in own.project:
        stored.origin = places.name_of(file.parent)
    if METHOD in own.project or is_users(file):
        stored.sources.copied = sources.copy_files(folder, [file], own)
    note_inputs(manifest, entry.label, Inputs(), own)


def note_inputs(manifest: Manifest, label: str, inputs: Inputs, own: Places) -> None:
    """Add these to what the method's runs rest on."""
    stored = manifest.methods[label]
    if inputs.leaves_python and stored.code_nearby is None:
        stored.code_nearby = code_digest(own.centre)
    files = {own.name_of(path): digest for path, digest in inputs.files.items()}
    stored.files = merged(stored.files, files)
    if stored.code_nearby is not None:  # Its programs may read any included file, unseen.
        stored.files = (manifest.included or {}) | stored.files
    stored.variables = variables_digest(map(own.file_at, stored.files))
    copies = [stored.sources, manifest.sources]
    stored.sources.left_out = sources.left_out(stored.files, copies, own)


def entry_of(stored: StoredMethod, method_folder: str | Path | None, places: Places) -> Entry:
    """The method as it runs from a file in this folder."""
    entry = Entry.model_validate(stored.entry)
    source, _, function = entry.method.rpartition(":")
    if source.endswith(".py"):
        entry.method = f"{Path(method_folder or METHOD, source)}:{function}"
    entry.parameters = each_text(entry.parameters, places.for_method(entry.method, {}).path_of)
    return entry
