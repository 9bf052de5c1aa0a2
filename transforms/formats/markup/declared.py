"""The encoding that an XML or HTML file declares."""

import codecs
import contextlib
import re
from typing import BinaryIO

from medveil.schemas.errors import Unreadable
from medveil.transforms.formats.decoding import Text, decode, telling_sample

_DECLARED = re.compile(rb"""(?i)<(?:\?xml[^<>]{1,80}?encoding|meta[^<>]{1,200}?charset)\s*=\s*["']?([\w-]{2,20})""")
_AS_WRITTEN = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "iso8859-1": "cp1252"}
# Editors write these whatever the text is, and the first two decode any bytes.
_DEFAULTS = ("cp1252", "ascii", "utf-8")


def decode_markup(content: bytes, encoding: str | None) -> Text:
    """Files are often saved again in another encoding, so the bytes outrank the declaration where they are clear."""
    declared = None if encoding else _declared(content[:2048])
    if declared and (content.isascii() or (declared not in _DEFAULTS and not _is_utf8(content))):
        with contextlib.suppress(Unreadable):
            return decode(content, declared)
    return decode(content, encoding)


def encoding_of_markup(stream: BinaryIO) -> str | None:
    """Return the encoding of a large file, if it declares one."""
    declaration = _DECLARED.search(stream.read(2048))
    stream.seek(0)
    if not declaration:
        return None
    sample = telling_sample(stream)
    stream.seek(0)
    return decode_markup(declaration[0] + b" " + sample, None).encoding


def _declared(head: bytes) -> str | None:
    match = _DECLARED.search(head)
    try:
        name = codecs.lookup(match[1].decode()).name if match else ""
        # Only an encoding in which the declaration could be read can be the true one.
        return _AS_WRITTEN.get(name, name) if name and "<?a".encode(name) == b"<?a" else None
    except (LookupError, UnicodeError):
        return None


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="ignore").encode() == content
