"""What a field's name says about its values."""

from typing import NamedTuple

from medveil.schemas.kinds import Kind


class Label(NamedTuple):
    kind: Kind
    weak: bool = False  # the name has other meanings too, so the values must look the part
    needs_person: bool = False  # it means this only beside a person's attributes
    holds_terms: bool = False  # its values come from a vocabulary: drugs, tests, diagnoses
    by_policy: bool = False  # the user said so, and the values' shape does not matter
