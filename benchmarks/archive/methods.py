"""What a method's runs rest on, as a sweep stores it and as a later command finds it again."""

from pathlib import Path

from wflopt.benchmarks.archive import sources
from wflopt.benchmarks.archive.store import Manifest, StoredMethod
from wflopt.benchmarks.provenance.paths import METHOD, Project, each_text, is_absolute
from wflopt.benchmarks.provenance.used_files import (
    Inputs,
    code_digest,
    is_users,
    merged,
    variables_digest,
)
from wflopt.benchmarks.suites.entries import Entry


def store_method(
    folder: Path, manifest: Manifest, entry: Entry, file: Path | None, project: Project
) -> None:
    """Fill in how a suite would list it, and copy a user's method's own file."""
    stored, own = manifest.methods[entry.label], project.for_method(entry.method, entry.parameters)
    in_a_file = METHOD in own.folders
    stored.entry = entry.model_dump() | {
        "method": Path(entry.method).name if in_a_file else entry.method,
        "parameters": each_text(
            entry.parameters, lambda text: own.name_of(text) if is_absolute(text) else text
        ),
    }
    if file is None:
        return
    stored.layout = own.layout()
    stored.origin = project.name_of(file.parent) if in_a_file else None
    if in_a_file or is_users(file):
        stored.sources.copied = sources.copy_files(folder, [file], own)
    note_inputs(manifest, entry.label, Inputs(), own)


def note_inputs(manifest: Manifest, label: str, inputs: Inputs, own: Project) -> None:
    """Add these to what the method's runs rest on."""
    stored = manifest.methods[label]
    if inputs.leaves_python and stored.code_nearby is None:
        stored.code_nearby = code_digest(own.centre)
    files = {own.name_of(path): digest for path, digest in inputs.files.items()}
    stored.files = merged(stored.files, files)
    if stored.code_nearby is not None:  # Its programs may read any included file, unseen.
        stored.files = (manifest.included or {}) | stored.files
    stored.variables = variables_digest(map(own.file_at, stored.files))
    copied = {*stored.sources.copied.values(), *manifest.sources.copied.values()}
    stored.sources.left_out = sources.left_out(stored.files, copied, own)


def entry_of(stored: StoredMethod, method_folder: str | Path | None, project: Project) -> Entry:
    """The method as it runs from a file in this folder."""
    entry = Entry.model_validate(stored.entry)
    source, _, function = entry.method.rpartition(":")
    if source.endswith(".py"):
        entry.method = f"{Path(method_folder or METHOD, source)}:{function}"
    entry.parameters = each_text(entry.parameters, project.for_method(entry.method, {}).path_of)
    return entry
