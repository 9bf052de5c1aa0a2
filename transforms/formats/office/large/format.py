"""The format under which a workbook is read once it is cut."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

from medveil.schemas.errors import Unreadable
from medveil.schemas.records import Reversal
from medveil.transforms.formats.base import Container, Context, Document, Format, Stretch
from medveil.transforms.formats.framing import Uncuttable
from medveil.transforms.formats.office.document import OpenEmbedded
from medveil.transforms.formats.office.large import packages
from medveil.transforms.formats.office.large.cutting import Cutting
from medveil.transforms.formats.office.large.documents import Head, Run, Surroundings, pack_unit
from medveil.transforms.formats.office.package import Allowance, pack, unpack

_AREA = "workbooks"  # in the run's scratch, as a unit cannot be unpacked without all that stands before it


class UnitLayout(NamedTuple):
    digest: bytes
    around: Surroundings | None  # None for the head


class LargeWorkbook(Container):
    restores = "values"

    def __init__(self, whole: Format, opener_for: Callable[[Allowance], OpenEmbedded]) -> None:
        self.name, self.suffixes, self.delivered_suffix = whole.name, whole.suffixes, whole.delivered_suffix
        self._whole, self._opener_for = whole, opener_for

    def split(self, stream: BinaryIO, size: int, context: Context) -> Iterator[Stretch]:
        """Yield nothing for a workbook that must be read whole, which also tells best what is wrong with it."""
        if context.needs_rows or size > context.settings.limits.document_mib << 20:
            return
        allowance = Allowance(context.settings.limits)
        try:
            cutting = Cutting(unpack(stream.read(), allowance), context, self._opener_for(allowance))
        except (Uncuttable, Unreadable, ValueError):
            return
        for parts, around in cutting.units():
            unit = pack_unit(parts)
            context.scratch.put(_AREA, digest := hashlib.sha256(unit).digest(), unit)
            yield Stretch(0, size, UnitLayout(digest, around), sum(map(len, parts.values())))

    def split_as_joined(
        self, stream: BinaryIO, size: int, context: Context, firsts: list[Reversal]
    ) -> Iterator[Stretch]:
        """One worker restores all of it, so each layout is the unit itself."""
        book = packages.RawWorkbook(unpack(stream.read(), Allowance(context.settings.limits)))
        return (Stretch(0, size, pack_unit(parts)) for parts in book.as_written(firsts))

    def extract(self, stream: BinaryIO, layout: Any, context: Context) -> bytes:
        unit = layout if isinstance(layout, bytes) else context.scratch.get(_AREA, layout.digest)
        if unit is None:
            raise Unreadable("a piece of it has gone from the records folder during the run; run again")
        return unit

    def read(self, content: bytes, context: Context, layout: Any = None) -> Document:
        allowance = Allowance(context.settings.limits)
        unit = unpack(content, allowance)
        document = (
            Run(unit, context, layout.around) if layout.around else Head(unit, context, self._opener_for(allowance))
        )
        document.layout = layout
        return document

    def revert(self, content: bytes, reversals: list[Reversal], context: Context) -> bytes:
        return self._whole.revert(content, reversals[1:], context)

    def join(self, source: BinaryIO, units: Iterable[bytes], target: BinaryIO, context: Context) -> None:
        target.write(pack(packages.join(unpack(unit, Allowance(context.settings.limits)) for unit in units)))
