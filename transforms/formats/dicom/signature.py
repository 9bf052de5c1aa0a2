"""Tell a DICOM file by its first bytes."""

import struct

SHORT_VRS = frozenset("AE AS AT CS DA DS DT FD FL IS LO LT PN SH SL SS ST TM UI UL US".split())  # noqa: SIM905
LONG_VRS = frozenset("OB OD OF OL OV OW SQ SV UC UN UR UT UV".split())  # noqa: SIM905
VR_BY_BYTES = {vr.encode(): vr for vr in SHORT_VRS | LONG_VRS}
UNDEFINED = 0xFFFFFFFF

_FIRST_GROUPS = (0x0000, 0x0002, 0x0004, 0x0008)
_ENOUGH_ELEMENTS = 3


def first_element(content: bytes) -> int:
    """Return where the elements begin: after the preamble and its mark, the mark alone, or at once."""
    if content[128:132] == b"DICM" and b"\0" in content[132:134]:
        return 132
    return 4 if content.startswith(b"DICM\2\0") else 0


def is_dicom(head: bytes) -> bool:
    return first_element(head) > 0 or _starts_with_elements(head, "<") or _starts_with_elements(head, ">")


def _starts_with_elements(head: bytes, order: str) -> bool:
    at, last = 0, -1
    for number in range(_ENOUGH_ELEMENTS):
        if at + 12 > len(head):
            return False
        group, element, length = struct.unpack_from(f"{order}HHL", head, at)
        if group << 16 | element <= last or (number == 0 and group not in _FIRST_GROUPS) or group > 0x0020:
            return False
        last, vr = group << 16 | element, VR_BY_BYTES.get(head[at + 4 : at + 6])
        if vr:
            at += 4 * (vr in LONG_VRS)
            (length,) = struct.unpack_from(
                *((f"{order}L", head, at + 4) if vr in LONG_VRS else (f"{order}H", head, at + 6))
            )
        if length == UNDEFINED:
            return group == 0x0008
        at += 8 + length
    return last >= 0x00020000
