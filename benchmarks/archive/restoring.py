"""Laying out a method's files again, as they lay to each other in its project."""

import os
from collections.abc import Iterator
from pathlib import Path

from wflopt.benchmarks.archive.sources import read_copy
from wflopt.benchmarks.archive.store import MANIFEST, Manifest, StoredMethod
from wflopt.benchmarks.provenance.digests import digest_of
from wflopt.benchmarks.provenance.paths import ANCHORS, CURRENT, METHOD, SWEEP, Project, texts_in
from wflopt.core import InputError


def restore(
    folder: Path, manifest: Manifest, method: StoredMethod, scratch: Path
) -> tuple[Project, list[str]]:
    """Below `scratch`. A file that was not copied is linked, if this machine has it unchanged.
    Returns the folders, and the paths of the files that are missing."""
    copies = manifest.sources.copied | method.sources.copied
    copy_with = {file_digest: name for name, file_digest in copies.items()}
    # A method may have reached an included file by another way.
    files = copies | {name: one for name, one in method.files.items() if one in copy_with}
    given = [text for text in texts_in(method.entry.get("parameters")) if text.startswith(ANCHORS)]
    project = _folders_for([*files, *method.sources.left_out, *given], method.layout, scratch)

    def place_for(name: str) -> Path:
        path = _inside(scratch, project.file_at(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    for name in given:  # It may be a file that the method writes.
        place_for(name)
    for name, file_digest in files.items():
        copy = place_for(name)
        copy.write_bytes(read_copy(folder, copy_with[file_digest], file_digest))
        copy.chmod(0o700)  # It may be a program that the method starts.
    missing, likely = [], list(_likely_projects(folder, method))
    for name, file in method.sources.left_out.items():
        candidates = (one.file_at(name).absolute() for one in likely)
        original = next((path for path in candidates if digest_of(path) == file.digest), None)
        if original is None:
            missing.append(file.path or name)
        elif not (link := place_for(name)).exists():
            link.symlink_to(original)
    return project, missing


def import_folder(method: StoredMethod, module: str, project: Project) -> str | None:
    """Where the copy of a module is imported from. None if there is no copy."""
    package = module.replace(".", "/")
    for name in method.sources.copied:
        for ending in (f"/{package}.py", f"/{package}/__init__.py"):
            if name.endswith(ending):
                return project.path_of(name.removesuffix(ending))
    return None


def _folders_for(names: list[str], layout: dict[str, str], scratch: Path) -> Project:
    """Deep enough below `scratch` that no `..` in a name leads out of it."""
    headroom = ["up"] * max((Path(name).parts.count("..") for name in names), default=0)
    folders = {anchor: scratch.joinpath(anchor.strip("<>"), *headroom) for anchor in ANCHORS}
    for anchor, way in layout.items():
        folders[anchor] = _inside(scratch, Path("project", *headroom, way))
    for path in folders.values():
        path.mkdir(parents=True, exist_ok=True)
    return Project(folders)


def _likely_projects(folder: Path, method: StoredMethod) -> Iterator[Project]:
    """Supposing that the sweep is still in its project, or was started in the current folder."""
    layout = method.layout
    for known, here in ((SWEEP, folder.resolve()), (CURRENT, Path.cwd())):
        folders = {known: here}
        for anchor, way in layout.items() if known in layout else ():
            folders[anchor] = here / os.path.relpath(way, layout[known])
        if method.origin is not None:
            folders.setdefault(METHOD, Path(Project(folders).path_of(method.origin)))
        yield Project(folders)


def _inside(scratch: Path, path: Path) -> Path:
    whole = Path(os.path.normpath(scratch / path))
    if not whole.is_relative_to(scratch):
        raise InputError(f"{MANIFEST} names {path}, which is outside the project")
    return whole
