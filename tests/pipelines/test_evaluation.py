import json

import pytest

from medveil.pipelines import evaluate
from medveil.runners.cli import main
from medveil.schemas.errors import WrongCall

SAMPLE = """\
=== 1
姓名：⟦name|顾秋萍⟧，93岁。由⟦name|荀德发⟧陪同，⟦date|2024-03-18⟧入院。
=== 2
住院号：⟦record|Z220418⟧ 总机⟦keep|0571-88123456⟧，肌力⟦keep|4/5级⟧
"""


def test_scores_by_kind_with_the_mistakes(tmp_path, capsys):
    (tmp_path / "sample").mkdir()
    (tmp_path / "sample/a.txt").write_text(SAMPLE, "gb18030")
    (tmp_path / "sample/b.jsonl").write_text(json.dumps({"text": "SSN 512-40-7781", "spans": [[4, 15, "id"]]}))
    (tmp_path / "off.toml").write_text('[tagger]\nmodel = "off"')
    scores = evaluate(tmp_path / "sample", config=tmp_path / "off.toml")
    assert (scores.notes, scores.overall.recall, scores.overall.precision) == (3, 0.8, 0.8)
    assert {kind: score.recall for kind, score in scores.by_kind.items()} == {
        "code": 1,
        "date": 1,
        "id": 1,
        "name": 0.5,
        "phone": None,
    }
    assert [(mistake.type, mistake.text) for mistake in scores.mistakes] == [
        ("missed", "荀德发"),
        ("trap", "0571-88123456"),
        ("false", "0571-88123456"),
    ]
    assert main(["evaluate", str(tmp_path / "sample"), "--config", str(tmp_path / "off.toml")]) == 0
    assert "由«荀德发»陪同" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.txt", "no marks", "no labels"),
        ("a.txt", "⟦name|x", "broken mark"),
        ("a.jsonl", '{"text": "x", "spans": [[0, 9, "id"]]}', "Line 1"),
    ],
)
def test_a_bad_sample_is_refused(tmp_path, name, content, words):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(WrongCall, match=words):
        evaluate(tmp_path / name)
