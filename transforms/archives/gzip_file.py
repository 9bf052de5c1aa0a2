"""A gzip file: one document in a wrapping. The name, time and comment in its header are dropped."""

import gzip
from collections.abc import Iterable
from typing import BinaryIO

from medveil.schemas.errors import Unreadable
from medveil.schemas.settings import Limits
from medveil.schemas.sources import Member
from medveil.transforms.archives.base import Archive, Listed, Packed
from medveil.transforms.archives.blobs import Blob, Inflated, Slice
from medveil.transforms.archives.limits import Allowance


class Gzip(Archive):
    name = "gzip"
    suffixes = (".gz", ".gzip")
    is_wrapping = True

    def members(self, blob: Blob, size: int, allowance: Allowance) -> list[Listed]:
        """Only unpacking tells the size: the trailer has it modulo 4 GiB, and for the last stream alone."""
        if blob.read_at(0, 2) != b"\x1f\x8b":
            raise Unreadable("it is not gzip data, though its name says so; if it is unpacked already, rename it")
        content, unpacked = Inflated(Slice(blob, 0, size), is_gzip=True), 0
        for chunk in content.chunks():
            unpacked += len(chunk)
            allowance.check_ratio(unpacked, content.fed)
            allowance.take_bytes(len(chunk))
        return [Listed(Member(self.name, unpacked, size))]

    def open(self, blob: Blob, member: Member, limits: Limits) -> Blob:
        return Inflated(Slice(blob, 0, member.packed_size), is_gzip=True)

    def write(self, target: BinaryIO, members: Iterable[Packed]) -> None:
        (content,) = members
        with gzip.GzipFile("", "wb", 6, target, mtime=0) as file:
            file.writelines(content.chunks)
