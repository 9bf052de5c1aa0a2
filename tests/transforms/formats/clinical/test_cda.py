import base64
import re
import uuid
import zlib

import pytest
from support import DOCTOR, ID, NAME, NO_TAGGER, NOTE, PHONE, marks, plain, run

START = '<ClinicalDocument xmlns="urn:hl7-org:v3" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">'
CCDA = f"""{START}
<templateId root="2.16.840.1.113883.10.20.22.1.2" extension="2015-08-01"/>
<effectiveTime value="⟪20240318093000-0500⟫"/>
<recordTarget><patientRole><id root="2.16.840.1.113883.19.5" extension="⟦M5512098⟧"/>
  <addr><streetAddressLine>⟦41 Quarry Lane⟧</streetAddressLine><state>MT</state><postalCode>⟪59715⟫</postalCode></addr>
  <telecom use="HP" value="tel:⟦+1(406)555-7896⟧"/><telecom value="mailto:⟦ilse@example.org⟧"/>
  <patient><name><prefix>Ms.</prefix><given>⟦Ilse⟧</given><family>⟦Vasquez⟧</family></name>
    <birthTime value="⟪19680412⟫"/></patient>
  <providerOrganization><name>⟦Larkfield Partners⟧</name></providerOrganization></patientRole></recordTarget>
<component><section><text><table><tr><th>Provider name</th><th>Result</th></tr>
  <tr><td>⟦Sunniva Brandvold⟧</td><td ID="r_⟦M5512098⟧">5.60</td></tr></table></text>
  <entry><observation><code code="13605718843" codeSystem="2.16.840.1.113883.6.96" codeSystemVersion="20190601"/>
    <text><reference value="#r_⟦M5512098⟧"/></text>
    <effectiveTime><low value="⟪20240301⟫"/><width value="20240301" unit="s"/></effectiveTime>
    <value xsi:type="PQ" value="20240318" unit="/uL"/><extra note="for ⟦Vasquez⟧"/></observation></entry>
  <entry><manufacturedMaterial><name>Lisinopril</name></manufacturedMaterial></entry>
</section></component></ClinicalDocument>"""
WS_T_500 = f"""{START}<recordTarget><patientRole><id root="2.16.156.10011.1.12" extension="⟪20931877⟫"/>
<addr><houseNumber>⟦17号⟧</houseNumber><township>⟦青禾镇⟧</township><city>杭州市</city></addr>
<telecom value="⟦{PHONE}⟧"/>
<patient><id root="2.16.156.10011.1.3" extension="⟦{ID}⟧"/><name>⟦{NAME}⟧</name><age value="⟪93⟫" unit="岁"/></patient>
</patientRole></recordTarget><author><assignedPerson><name>⟦{DOCTOR}⟧</name></assignedPerson></author>
<wholeOrganization><id root="2.16.156.10011.1.22" extension="12"/><name>12床</name></wholeOrganization>
<observation><code code="DE02.01.039.00" displayName="联系人姓名"/><value xsi:type="ST">⟦闭国强⟧</value></observation>
<observation><code code="DE02.10.090.00" displayName="住院次数"/><value xsi:type="INT" value="2"/></observation>
</ClinicalDocument>"""
MESSAGE = """<s:Body xmlns:s="urn:soap"><PRPA_IN201311UV02 xmlns="urn:hl7-org:v3"><patientPerson>
<name><item><part value="⟦岑宝珠⟧"/></item></name><id><item root="2.16.156.10011.1.11" extension="⟪66120458⟫"/></id>
</patientPerson></PRPA_IN201311UV02></s:Body>"""
TEXTS = {"ccd.xml": CCDA, "ws500.xml": WS_T_500, "message.xml": MESSAGE}
ROOTS = ("5B1F0C52-77AA-4D0E-9C41-0E6D2A9F3B18", "1.2.840.99999.4.5512098")


def body(content):
    encoded = base64.encodebytes(content).decode()
    return f'{START}<nonXMLBody><text representation="B64">\n{encoded}</text></nonXMLBody></ClinicalDocument>'


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    others = {
        "roots.xml": START + "".join(f'<id root="{root}"/>' for root in ROOTS) + "</ClinicalDocument>",
        "note.xml": body(plain(NOTE).encode()),
        "deflated.xml": body(zlib.compress(plain(NOTE).encode() * 3, wbits=-15)),
        "scan.xml": body(b"%PDF-1.4\n" * 20),
    }
    return run(tmp_path_factory.mktemp("cda"), TEXTS | others, config=NO_TAGGER)


@pytest.mark.parametrize("name", TEXTS)
def test_only_identifiers_change(done, name):
    marks(TEXTS[name], done.text(name))


def test_a_root_that_is_the_identifier_keeps_its_form(done):
    unique, oid = re.findall('root="(.*?)"', done.text("roots.xml"))
    assert str(uuid.UUID(unique)).upper() == unique != ROOTS[0] and re.fullmatch(r"2\.25\.[1-9]\d*", oid)


def test_a_body_that_is_not_xml(done):
    note, deflated, scan = (
        base64.b64decode(re.search('"B64">([^<]*)', done.text(name))[1])
        for name in ("note.xml", "deflated.xml", "scan.xml")
    )
    marks(NOTE, note.decode())
    marks(NOTE * 3, zlib.decompress(deflated, -15).decode())
    assert scan == b""


def test_redacted_values_stay_valid(tmp_path):
    config = {"quasi": {"dates": "redact", "ages": "redact"}, "identifiers": {"record": "redact"}}
    done = run(tmp_path, TEXTS, config=NO_TAGGER | config)
    text = done.text("ccd.xml")
    assert '<effectiveTime value="19000101093000-0500"/>' in text
    assert 'ID="r__CODE_"' in text and 'value="#r__CODE_"' in text
    assert '<age nullFlavor="MSK" unit="岁"/>' in done.text("ws500.xml")
