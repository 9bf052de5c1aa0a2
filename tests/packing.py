"""Helpers that make archives for tests, odd and damaged ones too."""

import io
import struct
import warnings
import zipfile

from support import plain

# Where a field stands in a zip's directory entry, and its layout.
_FIELDS = {"flags": (8, "<H"), "method": (10, "<H"), "crc": (16, "<I"), "size": (24, "<I"), "start": (42, "<I")}


def zipped(members, method=zipfile.ZIP_DEFLATED, comment=b""):
    """Take a mapping or pairs. A name in bytes is stored as it is, without the UTF-8 flag."""
    buffer, raw_names = io.BytesIO(), {}
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(buffer, "w", method) as archive:
        archive.comment = comment
        for name, content in members.items() if isinstance(members, dict) else members:
            if isinstance(name, bytes):
                raw_names[stand_in := f"{len(raw_names)}".ljust(len(name), "@")] = name
                name = stand_in
            archive.writestr(name, content if isinstance(content, bytes) else plain(content), method)
    content = buffer.getvalue()
    for stand_in, name in raw_names.items():
        content = content.replace(stand_in.encode(), name)
    return content


def unzipped(content, **options):
    with zipfile.ZipFile(io.BytesIO(content), **options) as archive:
        members = {info.filename: archive.read(info) for info in archive.infolist()}
        assert len(members) == len(archive.infolist())
        return members


def with_last_entry(content, **fields):
    """Make the directory say something else about the last member."""
    changed, entry = bytearray(content), content.rindex(b"PK\1\2")
    for name, value in fields.items():
        offset, layout = _FIELDS[name]
        struct.pack_into(layout, changed, entry + offset, value)
    return bytes(changed)


def info_for(name, **attributes):
    info = zipfile.ZipInfo(name)
    for attribute, value in attributes.items():
        setattr(info, attribute, value)
    return info
