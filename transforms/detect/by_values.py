"""Judge a column whose name is unknown or missing by a sample of its values."""

import functools
import re
from collections.abc import Callable

from medveil.schemas.kinds import Kind
from medveil.schemas.segments import Field
from medveil.transforms.detect.date_fields import date_in_field
from medveil.transforms.fields import shapes
from medveil.transforms.fields.folding import has_han
from medveil.transforms.fields.vocabulary import may_hold_keys, may_hold_people

_BY_SHAPE = (Kind.ID, Kind.EMAIL, Kind.CARD, Kind.ADDRESS, Kind.ORG)
LONGEST_VALUE = 160
_LETTERED_KEY = re.compile(r"[A-Za-z]{1,4}-?\d{6,}")
_KEY = re.compile(r"(?=(?:\D*\d){3})[A-Za-z\d_-]{6,40}(?<!000)")
_COUNT = re.compile(r"-?(?!(?:19|20)\d\d[01]\d[0-3]\d(?:\d{4}|\d{6})?$)[\d.]+$")


def kind_by_values(sample: list[str], field: Field) -> Kind | None:
    """The values are folded."""

    def most(fits: Callable[[str], object], share: float = 0.7) -> bool:
        return sum(bool(fits(value)) for value in sample) >= share * len(sample)

    if not sample or len(sample[0]) > LONGEST_VALUE:
        return None
    # Any long number can be read as an epoch time, so only a field's name makes it one.
    if most(lambda value: value[0].isdigit() and not _COUNT.match(value) and date_in_field(value, False), 0.9):
        return Kind.DATE
    if may_hold_people(field.name) and most(lambda value: has_han(value) and shapes.is_typical_name(value)):
        return Kind.NAME
    if len(sample) > 1:
        kind = next((kind for kind in _BY_SHAPE if most(functools.partial(shapes.is_typical, kind))), None)
        if kind in (Kind.ADDRESS, Kind.ORG) and any(re.search("[,。;]", value) and has_han(value) for value in sample):
            return None  # sentences that mention one
        if kind:
            return kind
        if most(lambda value: has_han(value) and shapes.is_unmistakable_name(value)):
            return Kind.NAME
        if not field.name and most(_LETTERED_KEY.fullmatch, 0.9):
            return Kind.RECORD
    is_key = field.beside_person and may_hold_keys(field.name) and most(_KEY.fullmatch, 0.9)
    return Kind.CODE if is_key and not most(lambda value: shapes.is_typical(Kind.PHONE, value)) else None
