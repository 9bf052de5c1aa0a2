import io
import struct
import tracemalloc
import zipfile
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packing import info_for, unzipped, with_last_entry, zipped

from medveil.schemas.errors import Unreadable
from medveil.schemas.settings import Limits
from medveil.transforms.archives.access import verify
from medveil.transforms.archives.base import Packed
from medveil.transforms.archives.blobs import InMemory
from medveil.transforms.archives.limits import Allowance, OverLimit
from medveil.transforms.archives.zip_file import Zip

METHODS = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]


def listed(content, **limits):
    return Zip().members(InMemory(content), len(content), Allowance(Limits(**limits)))


def read(content):
    members = {}
    for entry in listed(content):
        blob = Zip().open(InMemory(content), entry.member, Limits())
        verify(entry.member, blob.chunks())
        members[entry.path] = b"".join(blob.chunks())
    return members


@given(st.dictionaries(st.text("ab病历 é", min_size=1), st.binary(), max_size=4), st.sampled_from(METHODS))
def test_members_come_out_and_go_back_in_order(members, method):
    content, target = zipped(members, method), io.BytesIO()
    assert read(content) == members
    Zip().write(target, (Packed(e.member, e.path, e.member.size, [members[e.path]]) for e in listed(content)))
    assert list(unzipped(target.getvalue()).items()) == list(members.items())


SMALL = zipped({"a.txt": "first " * 9, "b.txt": "second"})


@given(st.integers(0, len(SMALL) - 1), st.integers(0, 255))
def test_a_changed_byte_never_gives_other_content(at, byte):
    try:
        members = read(SMALL[:at] + bytes([byte]) + SMALL[at + 1 :])
    except Unreadable:
        members = {}
    assert set(members.values()) <= {b"first " * 9, b"second"}


def test_zip64_is_read_and_written(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    members, target = {"a.txt": b"a" * 99, "b.txt": b"b" * 99}, io.BytesIO()
    Zip().write(target, (Packed(e.member, e.path, 99, [members[e.path]]) for e in listed(zipped(members))))
    assert b"PK\6\6" in target.getvalue()
    assert read(target.getvalue()) == members


@pytest.mark.parametrize(("stands_for", "path"), [(b"___.txt", "顾秋萍.txt"), (b"renamed since", "___.txt")])
def test_the_unicode_path_counts_while_its_checksum_fits(stands_for, path):
    field = struct.pack("<BI", 1, zlib.crc32(stands_for)) + "顾秋萍.txt".encode()
    info = info_for("___.txt", extra=struct.pack("<HH", 0x7075, len(field)) + field)
    assert list(read(zipped([(info, "x")]))) == [path]


def test_a_backslash_divides_folders_but_not_a_character():
    names = ["許功\\病歷摘要.txt", "檢驗報告.csv"]  # in Big5, 許 and 功 end in the byte of a backslash
    assert list(read(zipped({name.encode("big5"): "x" for name in names}))) == ["許功/病歷摘要.txt", "檢驗報告.csv"]


@pytest.mark.parametrize("name", ["../a.txt", "a/../../b.txt", "/etc/a.txt", "C:\\a.txt", "..\\a.txt", "../up/"])
def test_a_path_may_not_leave_the_archive(name):
    assert "leads out" in listed(zipped({name: ""}))[0].refusal


def test_a_folder_is_listed_once_and_the_root_never():
    assert [entry.path for entry in listed(zipped({"/": "", "./": "", "d/": "", "./d/": "", "d\\": ""}))] == ["d"]


def test_overlapping_members_stop_the_archive():
    with pytest.raises(Unreadable, match="overlap"):
        listed(with_last_entry(SMALL, start=0))


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_member_is_not_read_far_past_its_stated_size(method):
    content = with_last_entry(zipped({"a.txt": bytes(24 << 20)}, method), size=10)
    tracemalloc.start()
    try:
        with pytest.raises(Unreadable, match="size"):
            read(content)
        assert tracemalloc.get_traced_memory()[1] < 12 << 20  # LZMA's dictionary takes 8 MiB
    finally:
        tracemalloc.stop()


def test_too_many_members_are_refused_before_they_are_built(monkeypatch):
    entry = SMALL[SMALL.rindex(b"PK\1\2") : SMALL.rindex(b"PK\5\6")]
    content = entry * 20_000 + struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 1, 1, len(entry) * 20_000, 0, 0)
    monkeypatch.delattr(zipfile, "ZipInfo")
    with pytest.raises(OverLimit, match="archive_members"):
        listed(content, archive_members=100)
