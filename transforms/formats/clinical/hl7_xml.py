"""HL7 v2 in XML: the standard's <PID.5><XPN.1><FN.1>, and the <PID.5><PID.5.1> of interface engines."""

import re

from medveil.transforms.formats.clinical.hl7_fields import Repetition, Segment
from medveil.transforms.formats.constrained import Values
from medveil.transforms.formats.splicing import Piece
from medveil.transforms.formats.xml_tree import Element

_SEGMENT = re.compile(r"[A-Z][A-Z\d]{2}")
_NUMBERED = re.compile(r"\w+(?:\.\d{1,3})+")


def is_segment(element: Element) -> bool:
    name = element.local_name
    return bool(_SEGMENT.fullmatch(name) and next(element.elements(), None)) and _is_numbered(element, 3)


def _is_numbered(element: Element, levels: int) -> bool:
    """Anything irregular is read as plain XML, where nothing is passed over."""
    inner = list(element.elements())
    if element.attributes or (inner and not levels) or (not inner and len(element.children) > 1):
        return False
    return all(_NUMBERED.fullmatch(child.local_name) and _is_numbered(child, levels - 1) for child in inner)


def as_segment(element: Element, values: Values) -> Segment:
    segment: Segment = {}
    for field in element.elements():
        if element.local_name == "MSH" and _number(field) < 3:
            continue
        repetitions = segment.setdefault(_number(field), [])
        repetitions.append({})
        _gather(field, (), repetitions, values)
    return segment


def _gather(element: Element, path: tuple[int, ...], repetitions: list[Repetition], values: Values) -> None:
    for child in element.children:
        if isinstance(child, Element):
            _gather(child, (*path, _number(child)), repetitions, values)
        elif isinstance(child, Piece) and values.text(child).strip():
            component, sub = (*path, 1, 1)[:2]
            if (component, sub) in repetitions[-1]:
                repetitions.append({})
            repetitions[-1][component, sub] = values.stripped(child)


def _number(element: Element) -> int:
    return int(element.local_name.rpartition(".")[2])
