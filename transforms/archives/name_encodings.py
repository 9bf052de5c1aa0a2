"""Read file names that do not say their encoding. A misread name would pass the detectors, and be a leak."""

import re
import unicodedata
from typing import NamedTuple

from medveil.schemas.errors import Unreadable
from medveil.transforms.formats.decoding import decode

_FOREIGN = re.compile(r"[^\x00-\x7f]")
_SAMPLE_NAMES = 2000
_ALPHABETS = ("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256")
_DOS_LETTERS = frozenset("àáâäãåæçèéêëìíîïñòóôöõøùúûüÿßÀÁÂÄÃÅÆÇÈÉÊËÍÎÑÓÔÖØÚÜ")


class Name(NamedTuple):
    readable: str
    original: str  # gives the bytes back in this encoding
    encoding: str


def decode_names(names: list[bytes]) -> list[Name]:
    """The names are judged together, as one alone is often too short to tell."""
    foreign = [name for name in names if not name.isascii()]
    legacy = [name for name in foreign if not is_utf8(name)]
    shared = _guess(legacy[:: 1 + len(legacy) // _SAMPLE_NAMES]) if legacy else None
    return [_decode(name, shared) for name in names]


def is_utf8(name: bytes) -> bool:
    """Some names in GBK are valid UTF-8 by chance. They then read as a jumble of alphabets."""
    text = _read(name, "utf-8")
    if text is None:
        return False
    if max(name, default=0) >= 0xE0 or _read(name, "gb2312") is None:
        return True
    return all(map(_is_a_word, re.findall(r"[^\x00-\x7f]{2,}", unicodedata.normalize("NFC", text))))


def _is_a_word(run: str) -> bool:
    word = run.strip("°±µ\xa0")
    in_one_alphabet = any(len(word.encode(page, "ignore")) == len(word) for page in _ALPHABETS)
    return not word or (in_one_alphabet and word.isalpha() and (word.isupper() or word[1:] == word[1:].lower()))


def _decode(name: bytes, shared: str | None) -> Name:
    if name.isascii():
        return Name(name.decode(), name.decode(), "utf-8")
    # Among GBK names, only UTF-8's three-byte characters speak against GBK.
    is_outvoted = shared == "gb18030" and max(name) < 0xE0 and _read(name, "gb2312") is not None
    encoding = "utf-8" if is_utf8(name) and not is_outvoted else shared
    if not encoding or _read(name, encoding) is None:
        encoding = _guess([name])
    if encoding and (text := _read(name, encoding)) is not None:
        return Name(text, text, encoding)
    original = name.decode("cp437")
    return Name(_FOREIGN.sub("_", original), original, "cp437")


def _guess(names: list[bytes]) -> str | None:
    sample = b"\n".join(names)
    # Western Windows packs names in its DOS code page, where accents stand singly among ASCII letters.
    dos = sample.decode("cp850")
    if _DOS_LETTERS.issuperset(_FOREIGN.findall(dos)) and not re.search(r"[^\x00-\x7f]{3}", dos):
        words = re.findall(r"[^\W\d_]+", dos)
        if all(len(_FOREIGN.findall(word)) * 2 < len(word) for word in words if not word.isascii()):
            return "cp850"
    if _read(sample, "utf-8") is not None:  # `is_utf8` found these to be GBK
        return "gb18030"
    try:
        encoding = decode(sample).encoding
    except Unreadable:
        return None
    return None if encoding.startswith("utf-16") else "gb18030" if encoding in ("gbk", "gb2312") else encoding


def _read(name: bytes, encoding: str) -> str | None:
    try:
        return name.decode(encoding)
    except UnicodeDecodeError:
        return None
