import pytest

from medveil.schemas.errors import Unreadable
from medveil.transforms.formats.decoding import decode

SIMPLIFIED = [
    "张三",
    "复诊",
    "卢瑜",
    "王伟,男,56",
    "id,name\n1,陈静\n",
    "电话：13605718842",
    "主治医师：温启航",
    "肖雯,1",
]
TRADITIONAL = ["姓名：陳志明", "病患林美玲今日頭暈", "id,name\n1,陳靜\n", "張三", "黃淑芬,0912345678"]
WESTERN = ["temp 38°C", "Name: José Muñoz", "Zoë O’Brien", "name\nMüller\nGößmann\n", "5 µg/dL – ok"]
CASES = [
    *((text, codec) for text in SIMPLIFIED for codec in ("utf-8", "utf-8-sig", "gb18030", "utf-16")),
    *((text, codec) for text in TRADITIONAL for codec in ("utf-8", "big5", "gb18030")),
    *((text, codec) for text in WESTERN for codec in ("utf-8", "cp1252", "utf-16-le", "utf-16-be")),
    *(
        (text, codec)
        for text in ("姓名：顾秋萍\n", "患者今日头晕", "a,b\n1,2\n")
        for codec in ("utf-16-le", "utf-16-be")
    ),
    ("Иван 😀 ▓▒░", "utf-8"),
    *(("姓名：姜文海\n" + "─" * 35 + "\nWBC 5.2", codec) for codec in ("gb18030", "big5")),
    ("", "utf-8"),
]


@pytest.mark.parametrize(("text", "codec"), CASES)
def test_short_texts_are_read_rightly_and_written_back_the_same(text, codec):
    decoded = decode(text.encode(codec))
    assert decoded.body == text
    assert decoded.encode(decoded.body) == text.encode(codec)


@pytest.mark.parametrize(
    "content",
    [
        bytes(range(256)) * 4,
        b"PK\3\4\0\0\0\1" * 40,
        "姓名：顾秋萍，咳嗽两周。\n".encode() * 9 + "顾秋萍\n".encode("gbk"),
    ],
)
def test_what_is_not_text_in_one_encoding_is_refused(content):
    with pytest.raises(Unreadable):
        decode(content)
