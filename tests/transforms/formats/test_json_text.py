import pytest
from support import ID, NAME, NO_TAGGER, edits_replacing, marks, read_document, run

from medveil.schemas.errors import Unreadable

TEXTS = {
    "keys.json": f'{{"⟦{ID}⟧": {{"姓名": "⟦{NAME}⟧", "姓名": "⟦闭国强⟧", "v": 1.10e3}}}}',
    "parents.json": '{"patient": {"name": "⟦Ilse Vasquez⟧"}, "drug": {"name": "Lisinopril"}}',
    "pairs.json": '[{"ITM_NM": "姓名", "ITM_VLU": "⟦岑宝珠⟧"}, {"ITM_NM": "血糖", "ITM_VLU": "5.60"}]',
    "columns.json": '{"姓名": {"0": "⟦班秀英⟧"}, "血糖": {"0": 5.6}}',
    "rows.json": '{"columns": ["姓名", "血糖"], "data": [["⟦莫家栋⟧", 5.6]]}',
    "lab.json": '{"columns": ["住院号", "血钾"], "data": [[⟪7712040⟫, 4.1]]}',
    "dates.json": '{"columns": ["住院号", "姓名", "血钾"], "data": [[⟪7712041⟫, "⟦莫家梁⟧", 4.1]]}',
    "named.json": '{"result": [["MRN", "K"], [⟪7712042⟫, 4.1]],'
    ' "医院": [["住院号", "姓名", "诊断"], [⟪7712043⟫, "⟦阮小芳⟧", "肺炎"]]}',
    "lists.json": '{"surname": [["⟦Street⟧", "⟦Tull⟧"], ["⟦Okafor⟧", "⟦Vance⟧"]], "dates": [⟪[2024, 3, 18]⟫]}',
    "arrays.jsonl": '["住院号", "血钾"]\n[⟪7712044⟫, 4.1]\n',
    "lines.jsonl": '{"mrn": ⟪77120458⟫}\r\n\r\n{"mrn": null}',
}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    return run(tmp_path_factory.mktemp("json"), TEXTS, config=NO_TAGGER)


@pytest.mark.parametrize("name", TEXTS)
def test_only_identifiers_change(done, name):
    marks(TEXTS[name], done.text(name))


def test_a_number_becomes_a_string_where_it_must():
    document = read_document("a.json", '{"a": 123}')
    assert document.write(edits_replacing(document, "123", "[ID]")).content == b'{"a": "[ID]"}'


@pytest.mark.parametrize(
    ("text", "reason"),
    [("[" * 201 + "]" * 201, "200 levels"), ("[" * 100_000, "200 levels"), (f'{{"姓名": "{NAME}', "not valid JSON")],
    ids=["deep", "very deep", "cut"],
)
def test_refusals_quote_nothing(text, reason):
    with pytest.raises(Unreadable, match=reason) as caught:
        read_document("a.json", text)
    assert NAME not in str(caught.value)
