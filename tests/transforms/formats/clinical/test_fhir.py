import base64
import hashlib
import json
import re
import uuid
from urllib.parse import unquote

import pytest
from support import ID, NAME, NO_TAGGER, NOTE, PSEUDONYM, marks, plain, run

UUID = "5b1f0c52-77aa-4d0e-9c41-0e6d2a9f3b18"
MRN = "http://records.example.org/mrn"
CODE = {"coding": [{"system": "http://snomed.info/sct", "version": "2019-06-01", "code": "13605718843"}]}
LATITUDE = {"url": "latitude", "valueDecimal": 45.6793}
PATIENT = {
    "resourceType": "Patient",
    "id": "p-88213",
    "meta": {"lastUpdated": "2024-10-12T09:30:00.000+08:00", "profile": ["http://example.org/StructureDefinition/P"]},
    "text": {"div": '<div xmlns="http://www.w3.org/1999/xhtml">Marlo <b>SZCZEPANIK</b></div>'},
    "extension": [{"url": "http://example.org/patient-mothersMaidenName", "valueString": "Quillfeather"}],
    "identifier": [{"system": MRN, "value": "77120458"}, {"system": "urn:oid:2.16.156.10011.1.3", "value": ID}],
    "name": [{"family": "Szczepanik", "given": ["Marlo"], "prefix": ["Ms."]}, {"family": NAME[0], "given": [NAME[1:]]}],
    "telecom": [{"system": "phone", "value": "555-0142"}],
    "gender": "female",
    "birthDate": "1968-04",
    "address": [{"line": ["41 Quarry Lane"], "city": "Bozeman", "state": "MT", "extension": [LATITUDE]}],
    "photo": [{"contentType": "image/png", "data": base64.b64encode(b"\x89PNG\r\n\x1a\n\0\0").decode()}],
    "contained": [{"resourceType": "Practitioner", "id": "brandvold"}],
    "generalPractitioner": [{"reference": "#brandvold", "display": "Dr. Sunniva Brandvold"}],
    "unheardOf": {"note": "ask Szczepanik"},
}
REFERENCES = [
    "Patient/p-88213",
    "https://fhir.larkfield.example/r4/Patient/p-88213/_history/2",
    f"urn:uuid:{UUID}",
    f"Patient?identifier={MRN}|77120458",
    f"Patient?identifier=urn:oid:2.16.156.10011.1.3%7C{ID}&birthdate=eq1968-04",
]
OBSERVATION = {
    "resourceType": "Observation",
    "id": "glucose",
    "code": CODE,
    "focus": [{"reference": reference} for reference in REFERENCES],
    "performer": [{"display": "Nurse on call"}],
    "effectiveDateTime": "2024-03-18T09:30:00Z",
    "valueQuantity": {"value": 20240318, "unit": "10*9/L", "system": "http://unitsofmeasure.org", "code": "10*9/L"},
    "note": [{"text": "fasting glucose, on call"}],
}
CONTENT = plain(NOTE).encode()
ATTACHMENT = {"data": base64.b64encode(CONTENT).decode(), "size": len(CONTENT), "hash": "AAAA"}
BUNDLE = {
    "resourceType": "Bundle",
    "entry": [
        {"fullUrl": f"urn:uuid:{UUID}", "resource": PATIENT, "request": {"method": "PUT", "url": "Patient/p-88213"}},
        {"resource": {"resourceType": "Media", "id": UUID, "content": ATTACHMENT}},
        {"resource": {"resourceType": "Location", "position": {"latitude": 45.6793, "longitude": -111.0373}}},
        {"resource": {"resourceType": "Condition", "onsetAge": {"value": 94, "code": "a"}}},
    ],
}
XML = f"""<Bundle xmlns="http://hl7.org/fhir"><entry><resource><Patient>
  <id value="⟦p-88213⟧"/><text><div xmlns="http://www.w3.org/1999/xhtml"><p>⟦Szcze⟧</p></div></text>
  <name><family value="⟦Szcze⟧"/></name><identifier><value value="⟪77120458⟫"/></identifier>
  <birthDate value="⟪1968-04-12⟫"><extension url="http://example.org/t"><valueString value="⟦{ID}⟧"/></extension>
  </birthDate></Patient></resource></entry><entry><resource><Observation>
  <valueQuantity><value value="20240318"/><system value="http://unitsofmeasure.org"/></valueQuantity>
</Observation></resource></entry></Bundle>"""
FILES = {
    "bundle.json": json.dumps(BUNDLE, indent=1),
    "Observation.ndjson": json.dumps(OBSERVATION).replace("/", "\\/") + "\n",
    "bundle.xml": XML,
    "photo.xml": '<Media xmlns="http://hl7.org/fhir"><content><data value="/9j/4AAQSkZJRg=="/></content></Media>',
    "table.csv": f"last_name,patient_id,姓名\nSzczepanik,p-88213,{NAME}\n",
}
STRICT = {
    "identifiers": {"name": "mask", "code": "redact", "id": "redact"},
    "quasi": {"dates": "redact", "ages": "redact", "sex": "redact"},
}
CONFIGS = {"default": {"policy": {"language": "zh"}}, "year": {"quasi": {"dates": "year"}}, "strict": STRICT}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return {name: run(tmp_path_factory.mktemp(name), FILES, config=NO_TAGGER | own) for name, own in CONFIGS.items()}


def entries(done):
    return json.loads(done.text("bundle.json"))["entry"]


@pytest.mark.parametrize("config", CONFIGS)
def test_no_identifier_stays(runs, config):
    text = "".join(runs[config].text(name) for name in FILES).lower()
    secrets = "p-88213 77120458 szczepanik marlo quillfeather 555-0142 quarry bozeman brandvold larkfield 45.6793"
    assert not [secret for secret in (*secrets.split(), UUID, ID, "2024-03-18", "2024-10-12") if secret in text]


@pytest.mark.parametrize("config", CONFIGS)
def test_links_resolve_and_values_stay_valid(runs, config):
    first, media, *_ = entries(runs[config])
    patient, observation = first["resource"], json.loads(runs[config].text("Observation.ndjson"))
    relative, absolute, urn, conditional, encoded = (focus["reference"] for focus in observation["focus"])
    assert re.fullmatch(r"[A-Za-z0-9.-]{1,64}", patient["id"])
    assert relative == first["request"]["url"] == f"Patient/{patient['id']}"
    assert re.fullmatch(rf"https://[a-z0-9.-]+/r4/{relative}/_history/2", absolute)
    assert urn == first["fullUrl"] == uuid.UUID(media["resource"]["id"]).urn
    assert conditional == f"Patient?identifier={MRN}|{patient['identifier'][0]['value']}"
    assert unquote(encoded).endswith(f"|{patient['identifier'][1]['value']}&birthdate=eq{patient['birthDate']}")
    assert patient["generalPractitioner"][0]["reference"] == "#" + patient["contained"][0]["id"]
    assert re.fullmatch(r"\d{4}-\d\d", patient["birthDate"]) and patient["gender"] in ("female", "unknown")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT09:30:00Z", observation["effectiveDateTime"])
    assert '""' not in runs[config].text("bundle.json") and "null" not in runs[config].text("bundle.json")


def test_codes_values_and_ordinary_words_stay(runs):
    observation = json.loads(runs["default"].text("Observation.ndjson"))
    assert all(observation[key] == OBSERVATION[key] for key in ("code", "valueQuantity", "note", "performer"))
    assert entries(runs["default"])[0]["resource"]["meta"]["profile"] == PATIENT["meta"]["profile"]


def test_values_join_with_a_table(runs):
    patient = entries(runs["default"])[0]["resource"]
    name, key, _ = runs["default"].text("table.csv").split()[1].split(",")
    assert (patient["name"][0]["family"], patient["id"]) == (name, key) and PSEUDONYM.fullmatch(name)


def test_an_attachment_is_cleaned_and_its_size_and_hash_follow(runs):
    attachment = entries(runs["default"])[1]["resource"]["content"]
    content = base64.b64decode(attachment["data"])
    marks(NOTE, content.decode())
    assert attachment["size"] == len(content) and base64.b64decode(attachment["hash"]) == hashlib.sha1(content).digest()


def test_what_must_go_is_marked_as_masked(runs):
    patient, _, location, condition = (entry["resource"] for entry in entries(runs["default"]))
    assert patient["photo"][0]["_data"]["extension"][0]["valueCode"] == "masked" and "data" not in patient["photo"][0]
    assert set(location["position"]) == {"_latitude", "_longitude"} and condition["onsetAge"]["value"] == 90
    assert re.search(
        '<data><extension [^>]+><valueCode value="masked"/></extension></data>', runs["year"].text("photo.xml")
    )


def test_xml(runs):
    found = marks(XML, runs["default"].text("bundle.xml"))
    assert found[0] == entries(runs["default"])[0]["resource"]["id"]
