"""Show the distinct values of a typed column as the text that a CSV would hold, and store new text in that type."""

import re
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medveil.schemas.kinds import Kind
from medveil.schemas.segments import Form
from medveil.transforms.fields.grid import Indices
from medveil.transforms.formats.base import Context
from medveil.transforms.formats.columnar.arrays import picks_of
from medveil.transforms.formats.constrained import UUID, as_uuid

SECONDS_A_DAY = 86_400
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?", re.A)
_PADDED = re.compile(r"0\d")
_EPOCH, _REDACTED_DAY = date(1970, 1, 1), date(1900, 1, 1)
_FIRST_DAY, _LAST_DAY = ((day - _EPOCH).days for day in (date.min, date.max))
_WIDEST_ZONE_HOURS = 14


class DoesNotFit(Exception):
    """The column is too narrow for a value that must not be lost."""


class Shown(NamedTuple):
    texts: list[str]  # empty for a value that is not searched
    picks: Indices  # each cell's text, or -1


class CellType:
    """Text. An instance serves one column."""

    form = Form.CELL
    filler: Any = ""  # for an emptied cell, where null is not allowed
    shown_filler: str | None = None  # where it is a value like any other, and so must not count as one that is left
    ascii_only = False
    holds_words = True
    is_in_header = False  # its cells only refer to the schema's texts, which are edited there
    blobs: tuple[int, ...] = ()  # the values that cannot be checked
    stale: tuple[int, ...] = ()  # those that are stored anew even without an edit

    def __init__(self, storage: pa.DataType) -> None:
        self.storage = storage  # what the column is cast to, for Arrow's kernels

    def show(self, cells: pa.Array, kind: Kind | None, context: Context) -> Shown:
        """`kind` is None if nothing could name the cells as an identifier, a date or an age."""
        encoded = cells.dictionary_encode()
        return Shown(self.spell(encoded.dictionary, kind, context), picks_of(encoded))

    def spell(self, distinct: pa.Array, kind: Kind | None, context: Context) -> list[str]:
        texts: list[str] = distinct.to_pylist()
        return texts

    def store(self, pick: int, old: str, new: str, context: Context) -> Any:
        """Return None if the type has no value for such a text."""
        return new

    def replacements(self, stored: list[Any], which: Indices, old_cells: pa.Array) -> tuple[pa.Array, Indices]:
        """Return the new values, and which of them each edited cell gets."""
        return pa.array(stored, self.storage), which

    def way_back(self, old: pa.Array, new: pa.Array) -> pa.Array:
        return old

    def go_back(self, new: pa.Array, way_back: pa.Array) -> pa.Array:
        return way_back


class UuidText(CellType):
    filler = "00000000-0000-0000-0000-000000000000"

    def store(self, pick: int, old: str, new: str, context: Context) -> Any:
        return new if UUID.fullmatch(new) else as_uuid(new, old) if new else None


class Opaque(CellType):
    """A truth value, a time of day or a duration, which only the settings can ask to be emptied."""

    holds_words = False

    def __init__(self, storage: pa.DataType) -> None:
        super().__init__(storage)
        self.filler = False if pa.types.is_boolean(storage) else 0
        self.shown_filler = f"#{self.filler}"

    def spell(self, distinct: pa.Array, kind: Kind | None, context: Context) -> list[str]:
        if kind not in (Kind.BLANK, Kind.SEX):
            return [""] * len(distinct)
        return [f"#{value}" for value in distinct.to_pylist()]

    def store(self, pick: int, old: str, new: str, context: Context) -> Any:
        return None


class Number(CellType):
    holds_words = False
    form = Form.NUMBER

    def __init__(self, storage: pa.DataType, declared: pa.DataType | None = None) -> None:
        super().__init__(storage)
        self._declared = declared = declared or storage
        is_signed = not pa.types.is_unsigned_integer(declared)
        self.filler = -1 if is_signed and self._fits(Decimal(-1)) else 0

    def spell(self, distinct: pa.Array, kind: Kind | None, context: Context) -> list[str]:
        """A whole number is spelt as one, so that 7712045.0 joins. A fraction under no label is a measurement."""
        if pa.types.is_integer(distinct.type):
            return super().spell(distinct.cast(pa.string()), kind, context)
        if pa.types.is_floating(distinct.type):
            is_whole = pc.and_(pc.equal(pc.floor(distinct), distinct), pc.less(pc.abs(distinct), 1e30))
            is_shown = pc.or_(is_whole, pc.and_(pc.is_finite(distinct), kind is not None))
            whole = pc.if_else(is_whole, distinct, 0).cast(pa.float64()).cast(pa.decimal128(38))
            texts = pc.if_else(is_whole, whole.cast(pa.string()), distinct.cast(pa.string()))
        else:
            texts = pc.replace_substring_regex(distinct.cast(pa.string()), r"\.0+$|^(0)E-\d+$", r"\1")
            is_shown = pc.or_(pc.invert(pc.match_substring_regex(texts, "[.E]")), kind is not None)
        return super().spell(pc.if_else(is_shown, texts, ""), kind, context)

    def store(self, pick: int, old: str, new: str, context: Context) -> Any:
        if context.is_restoring and (_PADDED.match(new) or not _NUMBER.fullmatch(new)):
            raise DoesNotFit
        if not _NUMBER.fullmatch(new):
            return None
        number = Decimal(new)
        if not self._fits(number):
            raise DoesNotFit
        if pa.types.is_decimal(self._declared):
            return number
        return float(number) if pa.types.is_floating(self._declared) else int(number)

    def _fits(self, number: Decimal) -> bool:
        declared = self._declared
        if pa.types.is_decimal(declared):
            return bool(abs(number) < 10 ** (declared.precision - declared.scale))
        if pa.types.is_floating(declared):  # two keys must not be rounded into one
            return bool(abs(number) <= 2 ** (np.finfo(f"f{declared.byte_width}").nmant + 1))
        limits = np.iinfo(declared.to_pandas_dtype())
        return bool(limits.min <= number <= limits.max)


class Moment(CellType):
    """A date or a timestamp, in ticks since 1970. It is shown as its day, and moves by whole days."""

    holds_words = False
    form = Form.DATE
    filler = _REDACTED_DAY

    def __init__(self, storage: pa.DataType, ticks_a_day: int, zoned: pa.DataType | None = None) -> None:
        super().__init__(storage)
        self._ticks_a_day, self._zoned = ticks_a_day, zoned

    def _days(self, cells: pa.Array) -> Indices:
        ticks: Indices = cells.fill_null(0).cast(pa.int64()).to_numpy()
        local = ticks
        if self._zoned:
            local = pc.local_timestamp(pa.array(ticks, self._zoned)).cast(pa.int64()).to_numpy()
        # The placeholder 1970-01-01 of any zone stays one, or it would give the offset away.
        margin = self._ticks_a_day * _WIDEST_ZONE_HOURS // 24
        return np.where((ticks >= -margin) & (ticks <= margin), 0, local // self._ticks_a_day)

    def show(self, cells: pa.Array, kind: Kind | None, context: Context) -> Shown:
        days = self._days(cells)
        is_no_day = cells.is_null().to_numpy(zero_copy_only=False) | (days < _FIRST_DAY) | (days > _LAST_DAY)
        encoded = pa.array(days, mask=is_no_day).dictionary_encode()
        texts = encoded.dictionary.cast(pa.int32()).cast(pa.date32()).cast(pa.string()).to_pylist()
        return Shown(texts, picks_of(encoded))

    def store(self, pick: int, old: str, new: str, context: Context) -> Any:
        return date.fromisoformat(new) if new else None

    def replacements(self, stored: list[Any], which: Indices, old_cells: pa.Array) -> tuple[pa.Array, Indices]:
        days = pc.subtract(pa.array(stored, pa.date32()).cast(pa.int32()).take(which), self._days(old_cells))
        # Between two days that it can hold, the distance may not fit; the sum wraps round to the right result.
        moved = pc.add(old_cells, pc.multiply(days, self._ticks_a_day))
        return moved.cast(self.storage), np.arange(len(which))

    def way_back(self, old: pa.Array, new: pa.Array) -> pa.Array:
        """The distances are few, while the timestamps may all differ."""
        return pc.subtract(old, new.fill_null(0))

    def go_back(self, new: pa.Array, way_back: pa.Array) -> pa.Array:
        return pc.add(new.fill_null(0), way_back)


class Month(CellType):
    """A count of months since January 1970."""

    holds_words = False
    form = Form.DATE
    filler = (_REDACTED_DAY.year - _EPOCH.year) * 12

    def spell(self, distinct: pa.Array, kind: Kind | None, context: Context) -> list[str]:
        return [str(month) * bool(month.astype(int)) for month in distinct.to_numpy().astype("datetime64[M]")]

    def store(self, pick: int, old: str, new: str, context: Context) -> Any:
        return int(np.datetime64(new, "M").astype(int)) if new else None
