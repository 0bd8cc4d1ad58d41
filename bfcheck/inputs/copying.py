"""Sets up the audit's folder on a cluster's worker, which need not see the user's files."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path, PureWindowsPath

_MOST_LINKS = 2000


def copy_folder(own: Path, scripts: Mapping[str, bytes], root: Path) -> Path:
    """Writes an audit's scripts under `root`, and returns the folder that stands for its `own`.

    Where the worker shares the user's file system, links lead to the files around them.
    """
    folder = root.joinpath(*own.parts[1:])
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in scripts.items():
        path = copied_path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        path.chmod(0o700)
    copies = {folder, *folder.parents[:2]}
    copies |= {each for name in scripts for each in copied_path(folder, name).parents}
    for copy in {each.resolve() for each in copies} - set(folder.resolve().parents[2:]):
        with suppress(OSError, ValueError):
            original = Path(own.anchor, copy.relative_to(root.resolve()))
            for each in islice(original.iterdir(), _MOST_LINKS):
                with suppress(FileExistsError):
                    (copy / each.name).symlink_to(each.absolute())
    return folder


def copied_path(folder: Path, name: str) -> Path:
    """A file on another Windows drive has an absolute name, and its copy must not be itself."""
    return folder / (
        name.replace(":", "").lstrip("/") if PureWindowsPath(name).is_absolute() else name
    )
