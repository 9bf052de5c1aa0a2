import pytest
from hypothesis import given
from hypothesis import strategies as st

from medveil.transforms.archives.name_encodings import decode_names


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["顾秋萍/记录.txt", "a.txt"], "gbk"),
        (["郑伟.txt"], "gbk"),  # also valid UTF-8
        (["谢小英.txt"], "gbk"),
        (["陆梅.txt"], "gbk"),
        (["谢伟.txt", "出院小结.txt"], "gbk"),
        (["王堃.txt", "出院小结.txt"], "gbk"),
        (["陳許功/病歷摘要.txt", "檢驗報告.csv"], "big5"),
        (["顾秋萍.txt", "β-HCG.csv"], "utf-8"),
        (["Renée Lefèvre.txt", "Иванов.txt", "Łódź.txt", "Rene\u0301e.txt"], "utf-8"),
        (["Renée Lefèvre.txt", "Jörg Müller.txt"], "cp850"),
    ],
)
def test_names_are_read_as_they_were_written(names, encoding):
    assert [name.readable for name in decode_names([name.encode(encoding) for name in names])] == names


def test_an_archive_that_two_systems_added_to():
    names = decode_names(["顾秋萍.txt".encode("gbk"), "温启航的记录.txt".encode()])
    assert [name.readable for name in names] == ["顾秋萍.txt", "温启航的记录.txt"]


def test_what_cannot_be_read_is_blotted_out():
    assert decode_names([b"\x81\x20\xff\x8d.txt"])[0].readable == "_ __.txt"


@given(st.lists(st.binary(max_size=12), max_size=3))
def test_the_original_bytes_can_be_had_again(raw):
    assert [name.original.encode(name.encoding) for name in decode_names(raw)] == raw
