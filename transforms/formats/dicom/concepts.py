"""In a structured report, an item's concept says what its value is, as a header does in a table."""

from typing import NamedTuple

from medveil.schemas.kinds import Kind
from medveil.schemas.segments import Field
from medveil.transforms.fields.vocabulary import Vocabulary
from medveil.transforms.formats.constrained import field_of_item
from medveil.transforms.formats.dicom import attributes
from medveil.transforms.formats.dicom.charsets import Charset
from medveil.transforms.formats.dicom.elements import Dataset


class Concept(NamedTuple):
    kind: Kind | None = None  # where the standard's code tells
    field: Field | None = None  # where only the concept's name does
    is_age: bool = False  # its number is one, in years


def concept_of(item: Dataset, charset: Charset, vocabulary: Vocabulary) -> Concept | None:
    names = item.items_of("ConceptNameCodeSequence")
    if not names:
        return None
    code, meaning = names[0].code("CodeValue"), names[0].find("CodeMeaning")
    if names[0].code("CodingSchemeDesignator") == "DCM" and code in attributes.CONCEPT_KINDS:
        return Concept(attributes.CONCEPT_KINDS[code])
    units = [
        unit.code("CodeValue")
        for measured in [item, *item.items_of("MeasuredValueSequence")]
        for unit in measured.items_of("MeasurementUnitsCodeSequence")
    ]
    if code in attributes.AGE_CONCEPTS and units == ["a"]:
        return Concept(is_age=True)
    decoded = charset.decode(meaning.value) if meaning and item.find("TextValue") else None
    return Concept(field=field_of_item(decoded.text.strip("\0 "), vocabulary) if decoded else None)
