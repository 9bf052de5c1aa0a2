"""Cut large files into parts, and gather small parts into packs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from medveil.schemas.errors import Unreadable
from medveil.schemas.sources import Part
from medveil.transforms import storage
from medveil.transforms.formats.base import HEAD_BYTES
from medveil.transforms.formats.registry import find_format
from medveil.transforms.reading import context_of, explain
from medveil.transforms.workspace import Workspace

PACK_WEIGHT = 1 << 19


def pack(parts: Iterable[Part]) -> Iterator[list[Part]]:
    """A part that fills a pack gets one to itself."""
    current: list[Part] = []
    weight = 0
    for part in parts:
        if part.weight >= PACK_WEIGHT:
            yield [part]
            continue
        current.append(part)
        weight += part.weight
        if weight >= PACK_WEIGHT:
            yield current
            current, weight = [], 0
    if current:
        yield current


def split(whole: Part, workspace: Workspace) -> list[Part]:
    if whole.weight < PACK_WEIGHT:
        return [whole]
    context, limit = context_of(whole.path, workspace), workspace.settings.limits.document_mib
    try:
        with storage.open_file(storage.join(workspace.job.input, whole.path[0])) as stream:
            found = find_format(context.name, stream.read(HEAD_BYTES))
            stream.seek(0)
            stretches = list(found.split(stream, whole.size, context))
        if len(stretches) == 1 and whole.size > limit << 20:
            raise Unreadable(f"it must be read whole, and is larger than {limit} MiB (document_mib under [limits])")
    except Exception as error:
        return [replace(whole, refusal=explain(error)[1])]
    return [
        Part(whole.path, size, start, index, len(stretches), layout)
        for index, (start, size, layout) in enumerate(stretches)
    ]
