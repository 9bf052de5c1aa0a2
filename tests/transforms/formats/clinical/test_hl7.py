import base64
import io
import re

import pytest
from support import DOCTOR, ID, NAME, NO_TAGGER, PHONE, context_for, edits_replacing, marks, plain, read_document, run

from medveil.schemas.errors import Unreadable
from medveil.transforms.formats.clinical.hl7 import Hl7

HEADER = "MSH|^~\\&|HIS|⟦Larkfield⟧|LIS||⟪202403180930+0800⟫||ORU^R01|1|P|2.5"
SEGMENTS = [
    HEADER,
    "PID|1||⟦M5512098⟧^^^⟦Larkfield⟧^MR~⟦219-44-7031⟧^^^^SS||⟦Vasquez⟧^⟦Ilse⟧^^Jr||⟪19680412⟫|F|||"
    "⟦41 Quarry Lane⟧^^⟦Bozeman⟧^MT^⟪59715⟫||^PRN^PH^^1^⟪406⟫^⟪5557896⟫~^NET^^⟦ilse@example.org⟧",
    'NK1|1|⟦Okonjo⟧^⟦Tiernan⟧|SPO^Spouse^HL70063|""',
    "PV1|1|I|4W^12^B||||⟦D7701⟧^⟦Brandvold⟧^⟦Sunniva⟧^^^Dr",
    "OBX|1|NM|2345-7^Glucose^LN^^^^20190601||20240318|10\\S\\9/L|3.9-6.1|H|||F|||⟪20240318⟫",
    "OBX|2|CE|19820109^Finding^SCT||13605718843^Finding^SCT",
    "OBX|3|FT|N^Note||Told \\H\\⟦Vasquez⟧\\N\\ \\T\\ family\\.br\\WBC 5.6 x10^9/L",
    "OBX|4|ST|X^Mother's maiden name||⟦Quillfeather⟧",
    "OBX|5|NM|30525-0^Age^LN||⟪94⟫|a",
    "ZPI|1|⟦M5512098⟧|⟪20240301⟫|5.60",
]
MESSAGE = "\r".join(SEGMENTS) + "\r"
NOTE = base64.b64encode(f"姓名：{NAME}\n".encode()).decode()
PDF = base64.b64encode(b"%PDF-1.4 " + bytes(range(200))).decode()
TEXTS = {
    "plain.hl7": MESSAGE,
    "unix.txt": MESSAGE.replace("\r", "\n"),
    "framed": f"\x0b{MESSAGE}\x1c\r" * 2,
    "batch.hl7": "FHS|^~\\&|HIS\r\nBHS|^~\\&|HIS\r\n" + MESSAGE.replace("\r", "\r\n") + "BTS|1\r\nFTS|1",
    "own_marks.hl7": MESSAGE.translate(str.maketrans("|^~\\&", "#$*!%")),
    "log.hl7": f"received: {HEADER}\nNTE|1||first line\nand ⟦Vasquez⟧ on the next||\n",
    "chinese.hl7": f"{HEADER}\rPID|1||⟦{ID}⟧||⟦{NAME[0]}⟧^⟦{NAME[1:]}⟧||||||||⟦{PHONE}⟧\rPV1|1|I|||||⟦{DOCTOR}⟧",
    "engine.xml": "<HL7Message><PID><PID.5><PID.5.1>⟦Thorsby⟧</PID.5.1></PID.5><PID.7>⟪19680412⟫</PID.7></PID>"
    "<NK1><NK1.2><XPN.1><FN.1>⟦Aldana⟧</FN.1></XPN.1><XPN.7>L</XPN.7></NK1.2></NK1></HL7Message>",
}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    others = {
        "table.csv": "last_name,mrn,phone\nVasquez,M5512098,(406) 555-7896\n",
        "hex.hl7": f"{HEADER}\rNTE|1||\\X{NAME.encode().hex()}\\",
        "payloads.hl7": f"{HEADER}\rOBX|1|ED|A||^TEXT^^Base64^{NOTE}\rOBX|2|ED|A||^AP^PDF^Base64^{PDF}||||||F",
    }
    return run(tmp_path_factory.mktemp("hl7"), TEXTS | others, config=NO_TAGGER | {"policy": {"language": "zh"}})


@pytest.mark.parametrize("name", TEXTS)
def test_only_identifiers_change(done, name):
    marks(TEXTS[name], done.text(name))


def test_values_join_with_a_table(done):
    name, record, phone = (cell.split("-")[1] for cell in done.text("table.csv").split()[1].split(","))
    fields = done.text("plain.hl7").split("\r")[1].split("|")
    assert fields[5].startswith(f"NAME-{name}^") and fields[3].startswith(f"CODE-{record}^")
    assert "".join(fields[13].split("~")[0].split("^")[5:7]) == phone


def test_a_message_in_ascii_stays_in_ascii(done):
    assert done.bytes("plain.hl7").isascii() and "化名-" in done.text("chinese.hl7")


def test_hex_escapes_are_read(done):
    marks(f"{HEADER}\rNTE|1||⟦{NAME}⟧", done.text("hex.hl7"))


def test_payloads_are_cleaned_or_emptied(done):
    note, picture = re.findall(r"Base64\^([^|\r]*)", done.text("payloads.hl7"))
    marks(f"姓名：⟦{NAME}⟧\n", base64.b64decode(note).decode())
    assert picture == "" and done.hints()["removed_blob"] == 1


def test_a_delimiter_in_a_replacement_is_escaped():
    document = read_document("a.hl7", plain(MESSAGE))
    assert b"||a\\F\\b\\S\\^Ilse" in document.write(edits_replacing(document, "Vasquez", "a|b^")).content


def test_a_large_file_is_cut_between_messages():
    content = plain(TEXTS["framed"]).encode() * 1000
    stretches = list(Hl7().split(io.BytesIO(content), len(content), context_for("a.hl7")))
    assert len(stretches) > 2 and sum(stretch.size for stretch in stretches) == len(content)
    assert all(content.startswith(b"\x0bMSH|", stretch.start) for stretch in stretches)


def test_other_text_under_the_suffix_is_refused():
    with pytest.raises(Unreadable, match="no HL7 v2 segment"):
        read_document("a.hl7", "just a note")
