"""Find the files that lie below a disc's index, which can list only names in plain ASCII."""

from dataclasses import replace

from medveil.schemas.sources import Part
from medveil.transforms.formats.registry import FORMATS

_INDEX_NAMES = frozenset(known.index_name for known in FORMATS if known.index_name)


def link_key(source_path: str) -> str:
    """Systems that copy a disc change the case of its names, and may leave the version marks of ISO 9660 on them."""
    return source_path.removesuffix(";1").removesuffix(".").casefold()


def mark_discs(parts: list[Part]) -> list[Part]:
    """The parts are all the input's files, or all the members of one archive."""
    places = (part.path[-1].rpartition("/") for part in parts)
    discs = {folder for folder, _, name in places if link_key(name) in _INDEX_NAMES}
    return [_marked(part, discs) for part in parts] if discs else parts


def _marked(part: Part, discs: set[str]) -> Part:
    names = part.path[-1].split("/")
    depths = (depth for depth in range(len(names)) if "/".join(names[:depth]) in discs)
    return replace(part, disc_depth=next(depths, None))
