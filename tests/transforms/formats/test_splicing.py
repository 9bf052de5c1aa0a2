import html

from hypothesis import given
from hypothesis import strategies as st
from support import edits_replacing, read_document

from medveil.schemas.segments import Edit, Field, apply_edits
from medveil.transforms.formats.splicing import ColumnBuilder, Piece, Splicer, splice
from medveil.transforms.formats.xml_tree import XML_ESCAPING
from medveil.transforms.records.vault import revert


@given(st.lists(st.text("a<&萍", min_size=1, max_size=4), min_size=1, max_size=4), st.data())
def test_edits_across_escaped_pieces(runs, data):
    value, raw, pieces = "".join(runs), "", []
    for text in map(html.escape, runs):
        pieces.append(Piece(len(raw), len(raw) + len(text), XML_ESCAPING))
        raw += text + "<b/>"
    cuts = sorted(data.draw(st.sets(st.integers(0, len(value)), max_size=4)))
    edits = [Edit(start, end, "X&") for start, end in zip(cuts[::2], cuts[1::2], strict=False)]
    splicer = Splicer(raw, ColumnBuilder([]))
    splicer.add(Field(), *pieces)
    result, reversal = splice(raw, splicer.raw_edits([{0: edits}]), "utf-8")
    assert result.count("<b/>") == len(runs)
    assert html.unescape(result.replace("<b/>", "")) == apply_edits(value, edits)
    assert revert(result, reversal) == raw


def test_an_escape_of_several_characters_is_not_cut():
    message = "MSH|^~\\&|A\rNTE|1||see \\X" + b"MRN: 8812345|".hex() + "\\ today\r"
    document = read_document("m.hl7", message)
    content, _ = document.write(edits_replacing(document, "8812345", "CODE-1"))
    assert content == b"MSH|^~\\&|A\rNTE|1||see MRN: CODE-1\\F\\ today\r"
