"""The zip around an Office file: read within the limits, and written again with nothing but its parts."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from medveil.schemas.errors import Unreadable
from medveil.schemas.settings import Limits

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
ZIP_SIGNATURE = b"PK"
SAVE_AGAIN = "open it in Office or LibreOffice and save it again"
ENCRYPTED = "it is encrypted; remove its password and save it again"

_CHUNK = 1 << 20
_RATIO_FROM = 10 << 20
_UNPACKED_FACTOR = 4  # of document_mib: a sheet's XML is several times as long as the same table in CSV


@dataclass
class Allowance:
    """What one file has unpacked so far, with all that is embedded in it."""

    limits: Limits
    size: int = 0
    parts: int = 0

    def take(self, size: int = 0, parts: int = 0) -> None:
        self.size += size
        self.parts += parts
        if self.parts > self.limits.archive_members:
            raise Unreadable(f"it has more than {self.limits.archive_members} parts (archive_members under [limits])")
        if self.size > self.limits.archive_gib << 30:
            raise Unreadable(f"it unpacks to more than {self.limits.archive_gib} GiB (archive_gib under [limits])")
        if self.size > (most := self.limits.document_mib * _UNPACKED_FACTOR) << 20:
            raise Unreadable(
                f"it unpacks to more than {most} MiB ({_UNPACKED_FACTOR} times document_mib under [limits]); "
                "raise that limit, or export large tables as CSV"
            )


def refuse_encrypted(content: bytes) -> None:
    if content.startswith(OLE_SIGNATURE) and "EncryptedPackage".encode("utf-16-le") in content:
        raise Unreadable(ENCRYPTED)


def unpack(content: bytes, allowance: Allowance) -> dict[str, bytes]:
    refuse_encrypted(content)
    parts: dict[str, bytes] = {}
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            allowance.take(parts=len(archive.infolist()))
            for member in archive.infolist():
                name = member.filename.replace("\\", "/")
                if name.startswith("/") or ".." in name.split("/") or name in parts:
                    raise Unreadable(f"one of its parts has a path that is taken, or leaves the file; {SAVE_AGAIN}")
                if not name.endswith("/"):
                    parts[name] = _read(archive, member, allowance)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise Unreadable(
            "it is cut short, damaged, or not the Office file that its name says; export it again"
        ) from None
    return parts


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo, allowance: Allowance) -> bytes:
    if member.flag_bits & 1:
        raise Unreadable(ENCRYPTED)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable(f"it is compressed in a way that Office does not use; {SAVE_AGAIN}")
    ratio, buffer = allowance.limits.archive_ratio, io.BytesIO()
    with archive.open(member) as stream:
        while chunk := stream.read(_CHUNK):
            allowance.take(size=buffer.write(chunk))
            if buffer.tell() > max(_RATIO_FROM, ratio * member.compress_size):
                raise Unreadable(
                    f"one of its parts unpacks to more than {ratio} times its size (archive_ratio under [limits])"
                )
    return buffer.getvalue()


def pack(parts: Mapping[str, bytes], level: int = 6) -> bytes:
    """Timestamps, comments and the system that made the file are left out, so equal parts give equal bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in parts.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 0
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, level)
    return buffer.getvalue()
