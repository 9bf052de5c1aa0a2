"""Turn bytes into text that can be turned back into the same bytes."""

import codecs
import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np

from medveil.schemas.errors import Unreadable

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

_CANDIDATES = ["utf_8", "gb18030", "cp1252", "cp950", "utf_16_le", "utf_16_be", "utf_16"]
_BOM = "\ufeff"
_SAMPLE_BYTES = 1 << 18
_MAY_BE_IN_A_CHARACTER = bytes(range(0x30, 0x100))
_REMEDY = "save it as UTF-8, or name its encoding with encoding under [policy]"


class Text(NamedTuple):
    body: str
    encoding: str
    mark: str = ""  # the byte order mark, if it has one
    source: bytes = b""  # the body's bytes, if they are UTF-8

    @property
    def holds_chinese(self) -> bool:
        return bool("职".encode(self.encoding, "ignore"))  # Big5 has no Simplified prefixes

    def encode(self, body: str) -> bytes:
        return (self.mark + body).encode(self.encoding)

    def as_utf8(self) -> bytes:
        return self.source or self.body.encode()

    def from_utf8(self, body: bytes) -> bytes:
        return self.mark.encode() + body if self.encoding == "utf-8" else self.encode(body.decode())


def decode(content: bytes, encoding: str | None = None) -> Text:
    encoding = _with_byte_order(encoding or find_encoding(content), content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        raise Unreadable(f"it is not valid {encoding} throughout; {_REMEDY}") from None
    narrow = (text.encode() if encoding.startswith(("utf-16", "utf-32")) else content).rstrip(b"\0")
    if _count_controls(narrow) * 100 > len(text):
        raise Unreadable("it holds binary data, not text")
    if not encoding.startswith("utf") and text.encode(encoding) != content:
        raise Unreadable(f"it holds {encoding} characters that cannot be written back unchanged; {_REMEDY}")
    source = content.removeprefix(codecs.BOM_UTF8) if encoding == "utf-8" else b""
    return Text(text.removeprefix(_BOM), encoding, _BOM if text.startswith(_BOM) else "", source)


def _count_controls(content: bytes) -> int:
    codes = np.frombuffer(content, np.uint8)
    return int(np.count_nonzero((codes < 0x09) | ((codes > 0x0D) & (codes < 0x1A))))


def find_encoding(content: bytes) -> str:
    if b"\0" not in content:  # or it may be UTF-16, which passes for UTF-8
        with contextlib.suppress(UnicodeDecodeError):
            content.decode()
            return "utf-8"
    import charset_normalizer

    # The library often cannot rank its readings of a short text, and a misread name is a leak.
    readings = charset_normalizer.from_bytes(
        content, cp_isolation=_CANDIDATES, threshold=10, preemptive_behaviour=False
    )
    best = min(readings, key=_strangeness, default=None)
    if best is None or _strangeness(best)[0] > 0.6:
        raise Unreadable(f"it is not text in UTF-8, GB18030, Big5, UTF-16 or Windows-1252; {_REMEDY}")
    return codecs.lookup(best.encoding).name


def _strangeness(reading: "CharsetMatch") -> tuple[float, int]:
    text = str(reading).rstrip("\0")
    order = min(_CANDIDATES.index(name) for name in reading.could_be_from_charset)
    if text.count("\0") * 20 > len(text):
        return 1, order
    if reading.bom or order == 0:
        return -1, order
    foreign = set(re.sub(r"[\t-~]+", "", text[:_SAMPLE_BYTES]))  # each once, or a ruled line would decide
    return sum(map(_rarity, foreign)) / max(1, len(foreign)), order


@functools.cache
def _rarity(character: str) -> float:
    """GB2312 and Big5 both put their common characters first."""
    simplified, traditional = character.encode("gb2312", "ignore"), character.encode("big5", "ignore")
    if character in "àáâäãåçèéêëíîïñóôöõøùúûüßÉÖÜ°µ±×’‘“”–—•…·®©£€§½²³\xa0":
        return 0 if character in "°µ" else 0.1
    if (
        b"\xb0" <= simplified < b"\xd8"
        or b"\xa4\x40" <= traditional < b"\xc6\x80"
        or character in "，。：；、（）！？　℃"
    ):
        return 0 if simplified else 0.05
    is_symbol = "\u2190" <= character <= "\u25ff" or "\uff01" <= character <= "\uff5e"
    return 0.1 if is_symbol and (simplified or traditional) else 0.3 if simplified >= b"\xd8" else 1


def _with_byte_order(encoding: str, content: bytes) -> str:
    if encoding == "utf-16":
        return "utf-16-be" if content.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    return encoding.removesuffix("-sig")


def cut_text(
    stream: BinaryIO, encoding: str | None, size: int, last_boundary: Callable[[str], int], limit: int
) -> Iterator[tuple[int, bytes, str]]:
    """Yield the offset, bytes and encoding of stretches of about `size` bytes that end where a record does."""
    head = stream.read(2)
    stream.seek(0)
    encoding = _with_byte_order(encoding or find_encoding(telling_sample(stream)), head)
    stream.seek(0)
    start, pending = 0, b""
    while block := stream.read(max(size, len(pending))):
        pending += block
        decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(pending)
        except UnicodeDecodeError:
            raise Unreadable(f"it is not valid {encoding} throughout; {_REMEDY}") from None
        boundary = last_boundary(text) if len(block) >= size else 0
        if boundary:
            end = len(pending) - len(decoder.getstate()[0]) - len(text[boundary:].encode(encoding))
            yield start, pending[:end], encoding
            start, pending = start + end, pending[end:]
        elif len(pending) > limit:
            raise Unreadable(f"one line or record is longer than {limit >> 20} MiB (document_mib under [limits])")
    if pending:
        yield start, pending, encoding


def telling_sample(stream: BinaryIO) -> bytes:
    """Return whole characters from the first block that is not plain ASCII, which would fit any encoding."""
    while block := stream.read(_SAMPLE_BYTES):
        if b"\0" in block:  # UTF-16, whose lines do not end at a byte
            return block[:-2] if 0xD8 <= max(block[-2:]) <= 0xDB else block
        if not block.isascii():
            sample = block + stream.readline(_SAMPLE_BYTES * 16)
            is_cut = not sample.endswith(b"\n") and stream.read(1)  # a whole file may be one line
            return whole if is_cut and not (whole := sample.rstrip(_MAY_BE_IN_A_CHARACTER)).isascii() else sample
    return b""


def last_line_end(text: str) -> int:
    return text.rfind("\n") + 1 or text.rfind("\r", 0, -1) + 1
