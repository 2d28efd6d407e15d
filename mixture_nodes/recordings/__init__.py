"""Bags and tables, in and out. None of it needs ROS."""

from pathlib import Path

from ..errors import InputError
from ..settings.parameters import Inputs
from .recording import Recording

BAG_SUFFIXES = ('.mcap', '.db3', '.zstd', '.bag', '.active')


def open_recording(path: Path | str, settings: Inputs | None = None) -> Recording:
    """Open a ROS 2 bag (a folder or a bare file), a ROS 1 bag, or a table."""
    path, settings = Path(path), settings or Inputs()
    if not path.exists():
        raise InputError(f'{path} does not exist; check the path')
    if path.is_dir() or path.suffix.lower() in BAG_SUFFIXES:
        from .bag import Bag

        return Bag(path, settings)
    from .table import Table

    return Table(path, settings)


def find_recordings(paths: list[Path]) -> list[Path]:
    """Those paths, with each folder of recordings replaced by what it holds."""
    found = []
    for path in paths:
        inside = sorted(path.iterdir()) if path.is_dir() else []
        members = [entry for entry in inside if _is_recording(entry)]
        found += members if members and not _is_bag_folder(path) else [path]
    return found


def _is_bag_folder(path: Path) -> bool:
    """Whether it has a bag's metadata, or else only the numbered parts of one bag."""
    if not path.is_dir():
        return False
    parts = [p.name.rpartition('_')[0] for p in path.iterdir() if p.suffix in BAG_SUFFIXES[:3]]
    one_bag = len(parts) == 1 or (len(set(parts)) == 1 and any(path.glob('*_0.*')))
    return one_bag or (path / 'metadata.yaml').exists()


def _is_recording(path: Path) -> bool:
    known = path.suffix.lower() in ('.csv', '.tsv', *BAG_SUFFIXES) or _is_bag_folder(path)
    return known and not path.name.endswith('.labels.csv') and not path.name.startswith('.')
