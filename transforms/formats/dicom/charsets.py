"""Decode a value by the character set that is declared, or that it plainly is in, and encode it again the same way."""

import contextlib
import functools
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from pydicom import charset

ISO_2022 = "iso-2022"

_ESCAPE, _TO_GB2312 = b"\x1b", b"\x1b$)A"
_DELIMITERS = set(b"\t\n\f\r")
_PLAIN_CODECS = (charset.default_encoding, "latin_1")
# Accents stand singly and inside Latin words. Chinese comes in longer runs, or apart from letters.
_PLAINLY_GBK = re.compile(rb".*[\x81-\xfe]{4}.*|(?:[\0-\x7f]|(?<![A-Za-z])[\xb0-\xf7][\xa1-\xfe](?![A-Za-z]))+", re.S)


def _bare(term: str) -> str:
    return re.sub(r"[^A-Z0-9]", "", term.upper())


_CODECS = {_bare(term): codec for term, codec in charset.python_encoding.items()} | {"UTF8": "UTF8", "GB2312": "GBK"}


class Decoded(NamedTuple):
    text: str
    codec: str


class Charset:
    def __init__(self, declared: bytes, fallback: str | None) -> None:
        terms = map(_bare, declared.decode("latin-1").split("\\"))
        self._codecs = [_CODECS.get(term, "ascii") for term in terms]
        self._fallback = fallback
        self.holds_chinese = self._codecs[0] in ("UTF8", "GB18030", "GBK")

    def decode(self, value: bytes) -> Decoded | None:
        if _ESCAPE in value:
            text = self._decode_escaped(value)
            return None if "\x1b" in text or "\ufffd" in text else Decoded(text, ISO_2022)
        if value.isascii():
            return Decoded(value.decode(), self._codecs[0])
        for codec in self._candidates(value):
            with contextlib.suppress(UnicodeError):
                return Decoded(value.decode(codec), codec)
        return None

    def _candidates(self, value: bytes) -> Iterator[str]:
        """Many devices write UTF-8 or GBK, and declare Latin-1 or nothing. A misread name would not be found."""
        first = self._codecs[0]
        if first not in _PLAIN_CODECS:
            yield first
        elif first == charset.default_encoding:
            yield from self._codecs[1:]  # without its escape sequence
        yield "utf-8"
        if self._fallback:
            yield self._fallback
        if self.holds_chinese or _PLAINLY_GBK.fullmatch(value):
            yield "gb18030"
        if first in _PLAIN_CODECS:
            yield first

    def encode(self, text: str, codec: str) -> bytes | None:
        """Return None where the text cannot be written so that it reads the same."""
        if text.isascii():
            return text.encode()
        if codec != ISO_2022:
            with contextlib.suppress(UnicodeError):
                return text.encode(codec)
            return None
        # Each run switches the set anew, as it must after a delimiter.
        value = b"".join(map(self._encode_run, re.findall(r"[\0-\x7f]+|[^\0-\x7f]+", text)))
        return value if self._decode_escaped(value) == text else None

    def _encode_run(self, run: str) -> bytes:
        if run.isascii():
            return run.encode()
        if "iso_ir_58" in self._codecs:  # pydicom neither writes nor strips this set's escape sequence
            return _TO_GB2312 + run.encode("gb2312", "replace")
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(ValueError, KeyError):
            return charset.encode_string(run, self._codecs)
        return b""

    def _decode_escaped(self, value: bytes) -> str:
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(ValueError):
            return charset.decode_bytes(value, self._codecs, _DELIMITERS).replace(_TO_GB2312.decode(), "")
        return "\ufffd"


@functools.lru_cache(maxsize=64)
def charset_for(declared: bytes, fallback: str | None) -> Charset:
    return Charset(declared, fallback)
