"""A column under an unknown header is judged by the values of its whole document, however that is split."""

import pytest
from support import NO_TAGGER, run

from medveil.pipelines import scan
from medveil.transforms.formats import delimited

NAMES = [surname + given for surname in "顾温盛樊" for given in ("秋萍", "启航", "国栋", "志远", "玉梅")]
ALSO_WORDS = ["白雪", "高峰", "方圆"]


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(delimited, "_STRETCH_BYTES", 1 << 16)


def table(header, values):
    """Far apart, so that no stretch has two of them."""
    return f"{header},结果\n" + "".join(f"{value},5.6\n" + f",{'4.1' * 30}\n" * 800 for value in values)


def test_a_stretch_with_too_few_values_goes_by_the_others(tmp_path):
    herbs = ["白术", "杜仲", "白芍", "陈皮", "黄连", "苏叶", "高良姜", "马勃"]
    files = {"a.csv": table("F0", NAMES + ALSO_WORDS), "b.csv": table("F0", herbs)}
    result = run(tmp_path, files, config=NO_TAGGER, workers=1)
    assert result.text("a.csv").count("-") == len(NAMES + ALSO_WORDS)
    assert not any(name in result.text("a.csv") for name in NAMES + ALSO_WORDS)
    assert result.text("b.csv") == files["b.csv"]


def test_a_scan_knows_the_order_of_day_and_month_as_a_run_does(tmp_path):
    (tmp_path / "a.csv").write_text(table("visit_date", [f"{day:02}/05/2024" for day in range(4, 16)]), "utf-8")
    hints = {hint.code for hint in scan(tmp_path / "a.csv", config=NO_TAGGER, workers=1).hints}
    assert hints == set(run(tmp_path, {"a.csv": (tmp_path / "a.csv").read_bytes()}, config=NO_TAGGER).hints())
