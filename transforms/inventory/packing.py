"""Cut large files into parts, and gather small parts into packs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from medveil.schemas.errors import Unreadable
from medveil.schemas.sources import Part, Role
from medveil.transforms.archives.access import verify
from medveil.transforms.batches import Batch
from medveil.transforms.formats.base import HEAD_BYTES, Container
from medveil.transforms.formats.registry import FORMATS, find_format, is_always_split
from medveil.transforms.reading import context_of, explain, open_source, stamp_of
from medveil.transforms.workspace import Workspace

PACK_WEIGHT = 1 << 19
BATCH_WEIGHT = 1 << 24  # before their formats are known; images turn out to weigh little, and then share packs


def pack(parts: Iterable[Part], most: int = PACK_WEIGHT) -> Iterator[list[Part]]:
    """A part that fills a pack gets one to itself."""
    current: list[Part] = Batch()
    weight = 0
    for part in parts:
        if part.weight >= most:
            yield [part]
            continue
        current.append(part)
        weight += part.weight
        if weight >= most:
            yield current
            current, weight = Batch(), 0
    if current:
        yield current


def split(whole: Part, workspace: Workspace) -> list[Part]:
    if (
        whole.refusal
        or whole.spool
        or whole.role is not Role.DOCUMENT
        or (whole.weight < PACK_WEIGHT and not is_always_split(whole.name))
    ):
        return [whole]
    context, limit = context_of(whole, workspace), workspace.settings.limits.document_mib
    try:
        if not whole.stamp:  # no one part could tell that another has changed
            stamp = stamp_of(whole, workspace)
            whole = replace(whole, size=stamp[0], stamp=stamp)
        blob = open_source(whole, workspace)
        found = find_format(context.name, blob.read_at(0, HEAD_BYTES))
        if found.in_units and (stretches := list(found.in_units.split(blob.stream(whole.size), whole.size, context))):
            found = found.in_units
        else:
            stretches = list(found.split(blob.stream(whole.size), whole.size, context))
        is_container = isinstance(found, Container)
        if len(stretches) < 2 and not is_container and whole.size > limit << 20:
            raise Unreadable(f"it must be read whole, and is larger than {limit} MiB (document_mib under [limits])")
        opaque = found.opaque_bytes(blob.stream(whole.size), whole.size) if len(stretches) == 1 else 0
        if whole.route and (len(stretches) != 1 or is_container):
            verify(whole.route[-1], blob.chunks())
    except Exception as error:
        return [replace(whole, refusal=explain(error)[1])]
    whole = replace(whole, count=len(stretches), format=FORMATS.index(found), opaque=opaque, is_extracted=is_container)
    return [
        replace(whole, size=whole.size if is_container else size, start=start, index=index, layout=layout, cost=cost)
        for index, (start, size, layout, cost) in enumerate(stretches)
    ] or [replace(whole, count=1)]
