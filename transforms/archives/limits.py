"""What one file may unpack to, with all the archives inside it."""

from medveil.schemas.errors import Unreadable
from medveil.schemas.settings import Limits

_RATIO_FROM_BYTES = 10 << 20


class OverLimit(Unreadable):
    """It stops the outermost archive, and not only the member where it was noticed."""


class Allowance:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._members = self._bytes = 0

    def take_members(self, count: int) -> None:
        self._members += count
        if self._members > self.limits.archive_members:
            raise self.too_many_members()

    def too_many_members(self) -> OverLimit:
        return OverLimit(
            f"it has more than {self.limits.archive_members:,} members; "
            "split it, or raise archive_members under [limits]"
        )

    def take_bytes(self, count: int) -> None:
        self._bytes += count
        if self._bytes > self.limits.archive_gib << 30:
            raise OverLimit(
                f"it unpacks to more than {self.limits.archive_gib} GiB; split it, or raise archive_gib under [limits]"
            )

    def check_ratio(self, size: int, packed_size: int) -> None:
        if size > max(_RATIO_FROM_BYTES, packed_size * self.limits.archive_ratio):
            raise Unreadable(
                f"it unpacks to more than {self.limits.archive_ratio} times its packed size; "
                "if you trust it, unpack it yourself or raise archive_ratio under [limits]"
            )

    def check_level(self, level: int) -> None:
        if level > self.limits.archive_levels:
            raise Unreadable(
                f"archives are nested more than {self.limits.archive_levels} levels deep here; "
                "unpack the outer ones, or raise archive_levels under [limits]"
            )
