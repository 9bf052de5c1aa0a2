import pytest

from medveil.schemas.findings import Detector, Span
from medveil.schemas.kinds import Kind
from medveil.transforms.detect.screening import screen


@pytest.mark.parametrize(
    ("kind", "guessed", "kept"),
    [
        (Kind.NAME, "seen by Dr. «K» today", "K"),
        (Kind.NAME, "seen by O'«Hara»-Reyes today", "O'Hara-Reyes"),
        (Kind.NAME, "值班«裴»已看过", "裴"),
        (Kind.NAME, "ref «zyh»=12 here", None),
        (Kind.NAME, "窗口«缴»费后", None),
        (Kind.NAME, "positive «Murphy»'s sign", None),
        (Kind.NAME, "因«路易»体痴呆住院", None),
        (Kind.NAME, "«年 龄»:94 性别", None),
        (Kind.ORG, "转入«当地医院»治疗", None),
        (Kind.ADDRESS, "来自«浙江省杭州市»的患者", None),
        (Kind.RECORD, "workup «TR-23-»088 sent", "TR-23-088"),
        (Kind.RECORD, "疫苗批号«A2309117»", None),
        (Kind.CODE, "text/html; charset=«gb2312»", None),
        (Kind.CODE, '<?xml version="1.0" encoding="«iso-8859-1»"?>', None),
        (Kind.DATE, "strength is «4/5» now", None),
    ],
)
def test_a_guess_is_mended_or_dropped(kind, guessed, kept):
    text = guessed.replace("«", "").replace("»", "")
    guess = Span(guessed.index("«"), guessed.index("»") - 1, kind, Detector.TAGGER, 0.99)
    assert [text[span.start : span.end] for span in screen([guess], text, [])] == ([kept] if kept else [])


def test_a_guess_leaves_a_date_whole():
    text = "seen MAY 17, 2022  HARROW CLINIC today"
    guess, date = Span(13, 32, Kind.ORG, Detector.TAGGER, 0.9), Span(5, 17, Kind.DATE, Detector.RULE, 0.9)
    assert [text[span.start : span.end] for span in screen([guess], text, [date])] == ["HARROW CLINIC"]
