import gzip
import random
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medveil.schemas.errors import Unreadable
from medveil.transforms.archives.blobs import Inflated, InMemory, Slice

CONTENT = random.Random(1).randbytes(3 << 20).hex().encode()
PACKED = b"".join(gzip.compress(CONTENT[at : at + (1 << 20)], 1) + b"\0" * 3 for at in range(0, 6 << 20, 1 << 20))


class Counting(InMemory):
    served = 0

    def read_at(self, offset, size):
        data = super().read_at(offset, size)
        self.served += len(data)
        return data


def inflated(packed, is_gzip=True):
    return Inflated(Slice(InMemory(packed), 0, len(packed)), is_gzip)


SHARED = inflated(PACKED)


@settings(max_examples=40)
@given(st.integers(0, 7), st.integers(-70_000, 70_000), st.integers(0, 300_000))
def test_any_stretch_can_be_read_in_any_order(mebibytes, nearby, size):
    offset = max(0, (mebibytes << 20) + nearby)
    assert SHARED.read_at(offset, size) == CONTENT[offset : offset + size]


def test_reading_backwards_does_not_start_over_each_time():
    packed = Counting(zlib.compress(CONTENT, 1, wbits=-15))
    blob = Inflated(Slice(packed, 0, packed.footprint), is_gzip=False)
    for offset in reversed(range(0, len(CONTENT), 1 << 20)):
        assert blob.read_at(offset, 1 << 20) == CONTENT[offset : offset + (1 << 20)]
    assert packed.served < 3.2 * packed.footprint


@given(st.lists(st.binary(max_size=200), min_size=1, max_size=4))
def test_gzip_streams_in_a_row_are_one_content(pieces):
    assert b"".join(inflated(b"".join(map(gzip.compress, pieces))).chunks()) == b"".join(pieces)


WHOLE = gzip.compress(b"a note " * 50)


@pytest.mark.parametrize("packed", [WHOLE[:-1], WHOLE[:20], WHOLE + b"more", WHOLE[:-8] + bytes(4) + WHOLE[-4:]])
def test_damaged_gzip_is_refused_each_time(packed):
    blob = inflated(packed)
    for _ in range(2):
        with pytest.raises(Unreadable, match="damaged"):
            blob.read_at(0, 1000)


def test_padding_cannot_hide_the_ratio():
    with pytest.raises(Unreadable):
        inflated(zlib.compress(b"0" * 100, wbits=-15) + bytes(1000), is_gzip=False).read_at(0, 101)
