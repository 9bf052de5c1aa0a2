import io
from itertools import pairwise

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DOCTOR, NAME, edits_replacing, read_document, shows

from medveil.schemas.errors import Held
from medveil.schemas.report import Hint
from medveil.transforms.formats.office.attachments import placeholder_for

NEW = "化名-0A1B2C3D4E"
BODY, RELS = "word/document.xml", "word/_rels/document.xml.rels"
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


@pytest.fixture(scope="module")
def letter(office):
    """Give a document with this body. The template's styles are many, and slow to read."""
    few = dict.fromkeys(("word/styles.xml", "word/stylesWithEffects.xml"), f"<w:styles {W}/>")
    empty = office.patched(office.saved(docx.Document()), few)
    return lambda body, more=None: office.patched(empty, {BODY: ("<w:body>", f"<w:body>{body}"), **(more or {})})


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def deleted(text, author="Author"):
    return f'<w:del w:id="1" w:author="{author}"><w:r><w:delText>{text}</w:delText></w:r></w:del>'


def related(kind, target):
    return ("</Relationships>", f'<Relationship Id="rId99" Type="{OFFICE}/{kind}" Target="{target}"/></Relationships>')


def paragraphs(content):
    return [paragraph.text for paragraph in docx.Document(io.BytesIO(content)).paragraphs]


def fields_of(content, value):
    return {column.field.name for column in read_document("a.docx", content).columns if value in column.values}


PLACES = {
    "deleted": deleted(NAME, NAME),
    "corrected": run(NAME[:2]) + deleted(NAME[2]) + f'<w:ins w:id="2">{run("平")}</w:ins>',
    "field": '<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>HYPERLINK "file:///c:/x/'
    f'{NAME[0]}</w:instrText></w:r><w:r><w:instrText>{NAME[1:]}.docx"</w:instrText>'
    '<w:fldChar w:fldCharType="end"/></w:r>',
    "simple field": f'<w:fldSimple w:instr="FILLIN &quot;{NAME}&quot;"/>',
    "choices": f'<w:sdt><w:sdtPr><w:alias w:val="{NAME}"/><w:dropDownList><w:listItem w:displayText="{NAME}" '
    f'w:value="{NAME}"/></w:dropDownList></w:sdtPr><w:sdtContent>{run(NAME)}</w:sdtContent></w:sdt>',
    "alt text": f'<w:r><w:drawing><wp:inline><wp:docPr id="1" name="{NAME}" descr="{NAME}"/>'
    "</wp:inline></w:drawing></w:r>",
    "text box": f'<w:r><w:pict><v:shape o:gfxdata="{NAME}"><v:textpath string="{NAME}"/><v:textbox><w:txbxContent>'
    f"<w:p>{run(NAME[0])}{run(NAME[1:])}</w:p></w:txbxContent></v:textbox></v:shape></w:pict></w:r>",
    "smart tag": f'<w:smartTag><w:smartTagPr><w:attr w:val="{NAME}"/></w:smartTagPr>{run(NAME)}</w:smartTag>',
    "equation": f"<m:oMath><m:r><m:t>{NAME}</m:t></m:r></m:oMath>",
}


@pytest.mark.parametrize("place", PLACES)
def test_a_name_is_replaced_in(office, letter, place):
    content = office.rewritten("a.docx", letter(f"<w:p>{PLACES[place]}</w:p>"), NAME, NEW)
    assert not shows(content, NAME[1:]) and not shows(content, NAME[:2]) and shows(content, NEW[3:])


@settings(max_examples=15)
@given(st.text("a病，", max_size=5), st.sets(st.integers(1, 12)), st.booleans())
def test_however_runs_cut_a_text_only_the_name_changes(office, letter, filler, cuts, is_planted):
    text = filler + (NAME if is_planted else "随访") + filler
    edges = [0, *sorted(cuts), 99]
    content = letter(f"<w:p>{''.join(run(text[start:end]) for start, end in pairwise(edges))}</w:p>")
    result = office.rewritten("a.docx", content, NAME, NEW)
    assert paragraphs(result) == [text.replace(NAME, NEW)]
    assert is_planted or office.parts(result)[BODY] == office.parts(content)[BODY]


def test_a_template_s_own_words_are_not_searched(office):
    columns = read_document("a.docx", office.saved(docx.Document())).columns
    assert {value for column in columns for value in column.values} == {"APA", "/APA.XSL"}  # its citation style


def test_a_form_field_s_default_follows_its_text(office, letter):
    default = '<w:r><w:fldChar><w:ffData><w:textInput><w:default w:val="7712045"/></w:textInput>'
    default += "</w:ffData></w:fldChar></w:r>"
    document = read_document("a.docx", letter(f"<w:p>{run('住院号：')}{default}{run('7712045')}</w:p>"))
    edits = edits_replacing(document, "7712045", "CODE-2047718890")
    only_in_prose = [
        own if column.field.kind is None else {} for own, column in zip(edits, document.columns, strict=True)
    ]
    assert not shows(document.write(only_in_prose).content, "7712045")


def test_a_space_that_comes_to_a_run_s_edge_is_kept(office, letter):
    content = office.rewritten("a.docx", letter(f"<w:p>{run('Ada Qu')}{run('ill left')}</w:p>"), "Ada Quill", "NAME-1")
    assert b'<w:t xml:space="preserve"> left' in office.parts(content)[BODY]


def test_a_name_s_phonetic_guides_go_with_it(office, letter):
    rubies = (
        f"<w:r><w:ruby><w:rt>{run(sound)}</w:rt><w:rubyBase>{run(character)}</w:rubyBase></w:ruby></w:r>"
        for character, sound in zip(NAME + "好", ["gù", "qiū", "píng", "hǎo"], strict=True)
    )
    content = office.rewritten("a.docx", letter(f"<w:p>{''.join(rubies)}</w:p>"), NAME, NEW)
    assert [shows(content, sound) for sound in ("gù", "píng", "hǎo")] == [False, False, True]


def test_references_follow_a_bookmark(office, letter):
    body = f'<w:bookmarkStart w:id="0" w:name="{NAME}"/><w:hyperlink w:anchor="{NAME}"/>'
    body += f'<w:fldSimple w:instr="REF {NAME}"/>'
    content = office.rewritten("a.docx", letter(f"<w:p>{body}</w:p>"), NAME, NEW)
    assert office.parts(content)[BODY].decode().count(NEW.replace("-", "_")) == 3


def test_cells_and_controls_go_by_their_labels(letter):
    def cell(text, span=1):
        return f'<w:tc><w:tcPr><w:gridSpan w:val="{span}"/></w:tcPr><w:p>{run(text)}</w:p></w:tc>'

    table = f"<w:tbl><w:tr>{cell('科室', 2)}{cell('姓名')}</w:tr>"
    table += f"<w:tr>{cell('内科')}{cell('二区')}{cell(NAME)}</w:tr></w:tbl>"
    control = f'<w:sdt><w:sdtPr><w:tag w:val="主治医师"/></w:sdtPr><w:sdtContent>{run(DOCTOR)}</w:sdtContent></w:sdt>'
    content = letter(f"{table}<w:p>{control}</w:p>")
    assert fields_of(content, NAME) == {"姓名"} and "主治医师" in fields_of(content, DOCTOR)


def test_an_embedded_workbook_and_an_imported_chunk_are_cleaned(office, letter):
    book = office.workbook(lambda book: book.add_worksheet().write_column("A1", ["姓名", NAME]))
    content = letter("", {"word/embeddings/Microsoft_Excel_Worksheet1.xlsx": book, "word/afchunk.txt": f"见{NAME}"})
    assert "姓名" in fields_of(content, NAME)
    parts = office.parts(result := office.rewritten("a.docx", content, NAME, NEW))
    assert not shows(result, NAME) and shows(parts["word/embeddings/Microsoft_Excel_Worksheet1.xlsx"], NEW)
    assert parts["word/afchunk.txt"].decode() == f"见{NEW}"


def test_what_cannot_be_checked_is_removed_and_counted(office, letter):
    more = {RELS: related("aFChunk", "afchunk.rtf"), "word/afchunk.rtf": NAME, "word/media/image1.jpeg": NAME}
    content = letter('<w:altChunk r:id="rId99"/>', more)
    assert read_document("a.docx", content).hints == {Hint.REMOVED_OBJECT: 2}
    result = office.rewritten("a.docx", content, "absent", "")
    assert not any(shows(result, trace) for trace in (NAME, "rId99", "thumbnail")) and paragraphs(result) == []
    assert office.parts(result)["word/media/image1.jpeg"] == placeholder_for("a.png")


def test_a_part_named_after_someone_holds_the_file(office, letter):
    with pytest.raises(Held, match="named after an identifier"):
        office.rewritten("a.docx", letter("", {f"word/media/{NAME}.png": b"x"}), NAME, NEW)
