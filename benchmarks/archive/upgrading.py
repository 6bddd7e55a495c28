"""Resuming a sweep whose version of wflopt stored more of its user's than this one does."""

import logging
import re
from pathlib import Path

from wflopt.benchmarks.archive import sources
from wflopt.benchmarks.archive.store import FIRST_WITH_ARCHIVE, Manifest, Sources
from wflopt.benchmarks.provenance.places import METHOD, Places, shortened
from wflopt.benchmarks.provenance.used_files import digest_of
from wflopt.core.display import printable

_HAS_A_PATH = re.compile(r"(^|[/=])(/|[A-Za-z]:[/\\])")
_log = logging.getLogger("wflopt")


def forget_absolute_names(old: Manifest, new: Manifest) -> None:
    """Format 1 let an absolute path stand in a name. Those runs are made again."""
    if old.format >= FIRST_WITH_ARCHIVE:
        return
    old.instances = [
        name for name in old.instances if name in new.digests or not _HAS_A_PATH.search(name)
    ]
    old.digests = {name: old.digests[name] for name in old.instances if name in old.digests}
    old.methods = {
        label: one for label, one in old.methods.items() if not _HAS_A_PATH.search(label)
    }
    for method in old.methods.values():
        method.entry = shortened(method.entry)


def release_unnamed_copies(folder: Path, old: Manifest, named: list[Path], places: Places) -> None:
    """Some sweeps hold a copy of whatever their code read. Take those off the manifest, so that
    they are removed. One whose original is gone or changed is first saved beside the folder."""
    if old.included is not None:
        return
    wanted = set(map(digest_of, named))
    aside = sources.private_folder(folder)
    removed, saved = [], []
    for name, file_digest, original in _copies_in(old, places):
        copy = sources.copy_path(folder, name, file_digest)
        if file_digest in wanted or not copy.is_file():
            continue
        removed.append(copy.name)
        if digest_of(original) != file_digest:
            sources.set_aside(copy, folder)
            saved.append(copy.name)
    for method in old.methods.values():
        method.sources, method.files = Sources(), {}
    if removed:
        _log.warning(
            "This command does not name these files, so their copies are taken out of %s: %s.",
            printable(folder),
            sources.listed(removed),
        )
    if saved:
        _log.warning(
            "These are gone from the project or have changed, so they are kept in %s: %s.",
            printable(aside),
            sources.listed(saved),
        )


def _copies_in(old: Manifest, places: Places) -> list[tuple[str, str, Path]]:
    """The name and the digest of each, and where its original should be."""
    lists = [(old.sources, places)]
    for method in old.methods.values():
        own = {METHOD: places.file_at(method.origin)} if method.origin else {}
        lists.append((method.sources, Places({**own, **places.project})))
    return [
        (name, file_digest, own_places.file_at(name))
        for one, own_places in lists
        for name, file_digest in one.copied.items()
    ]
