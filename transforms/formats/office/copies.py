"""Values that repeat another without its label, as a formula's literal repeats a cell. They get its replacement."""

import re
from collections.abc import Mapping

from medveil.schemas.kinds import Kind
from medveil.schemas.segments import Column, Edit, Edits, Field, Form

COPY = Field(form=Form.CELL, kind=Kind.TEXT, position=-2)
PIVOT_LABEL = COPY._replace(position=-3)

_DISTINCTIVE = re.compile(r"\d{6,}|(?![\d.+-]*$).{2,}|\d+(?:-\d+){2,}", re.S)


def is_distinctive(value: str) -> bool:
    """Short numbers and single characters are alike by chance."""
    return bool(_DISTINCTIVE.fullmatch(value))


def follow(columns: list[Column], edits: Edits, field: Field, originals: Mapping[str, list[Edit]]) -> None:
    """Give each value under the field, in whatever form, the edits of the original that it equals."""
    for column, own in zip(columns, edits, strict=True):
        if column.field._replace(form=Form.CELL) == field:
            own.update({index: originals[value] for index, value in enumerate(column.values) if value in originals})
