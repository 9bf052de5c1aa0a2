"""English field names and export keys, after `words_of` has spelt out their abbreviations.

The first rule that matches the last words of a name decides.
"""

import re

from medveil.schemas.kinds import Kind
from medveil.transforms.fields.labels import Label

_SPELLINGS = {
    "name": "nm nam names",
    "no": "num nbr nr number numbers nos",
    "code": "cd",
    "id": "ids identifier identifiers ident uuid guid uid",
    "patient": "ptt pt pat patients pts",
    "person": "psn persons people slf",
    "doctor": "dct dr physician phys doctors physicians",
    "nurse": "nus nrs rn nurses",
    "staff": "stff emp employee employees",
    "signature": "sgnt sig",
    "phone": "tel telephone phones phn tele telecom",
    "contact": "ctct contacts",
    "address": "addr addresses adr adress",
    "org": "organization organisation organizations institution inst facility hosp hospital hospitals",
    "card": "crd",
    "date": "dt dte dates",
    "time": "tm datetime dttm dtm timestamp ts",
    "birth": "brth bth",
    "year": "yr",
    "father": "fthr",
    "mother": "mthr",
    "guardian": "grdn",
    "guarantor": "guar",
    "subscriber": "subscr",
    "beneficiary": "bene",
    "postal": "pstl pos",
    "registration": "reg",
    "type": "tp typ cgy category",
    "flag": "flg ind indicator",
    "visit": "vst encounter enc encounters visits",
    "record": "rcd rec records",
    "account": "acct",
    "insurance": "ins insur",
    "provider": "prov providers practitioner clinician",
    "sex": "gender gdr gnd",
    "item": "itm items",
    "value": "vlu val",
    "license": "licence lic",
    "email": "mail emails eml",
}
_SPELT_OUT = {short: word for word, shorts in _SPELLINGS.items() for short in shorts.split()}

PATIENT_ROLES = (
    "patient|person|subject|participant|member|client|guardian|guarantor|contact|spouse|partner|mother|father|parent"
    "|husband|wife|son|daughter|child|infant|baby|sibling|relative|kin|nok|caregiver|proxy|insured|subscriber"
    "|beneficiary|policyholder|holder|claimant|donor|decedent|informant|witness|customer"
)
STAFF_ROLES = (
    "doctor|nurse|staff|provider|attending|surgeon|resident|intern|fellow|consultant|pcp|gp|radiologist|pathologist"
    "|anesthesiologist|anaesthetist|anesthetist|cardiologist|oncologist|therapist|pharmacist|technician|technologist"
    "|sonographer|midwife|dietitian|assistant|author|operator|prescriber|performer|signer|cosigner|transcriptionist"
    "|scribe|interviewer|interpreter|reviewer|referrer|referring|ordering|manager|worker|coordinator|investigator"
)
_KEY = "(?:id|no|key)"
_NAME_PART = "(?:first|last|middle|given|family|maiden|full|sur|fore|nick|legal|preferred|birth|married|f|l|m)"

RULES: list[tuple[str, Label]] = [
    # What describes an identifier is none.
    (
        "(?:type|flag|status|class|count|method|format|use|system|reason|relation|relationship|title|specialty|role"
        "|concept|unit of measure|version)(?: (?:code|name|id|desc|source value))?",
        Label(Kind.TEXT),
    ),
    ("(?:version|revision|published) date|(?:lot|batch|bed|room|row|line|seq|model|version) no", Label(Kind.TEXT)),
    ("month of (?:birth|death)|(?:birth|dob|death) (?:month|mm)", Label(Kind.MONTH)),
    ("day of (?:birth|death)|dob (?:day|dd)", Label(Kind.DAY)),
    ("value as (?:no|string)|valuenum", Label(Kind.TEXT)),
    ("ssn last(?: four)?", Label(Kind.CODE)),
    ("(?:gestational|bone|gest) age|(?:prothrombin|thromboplastin|bleeding|clotting|wait) time", Label(Kind.TEXT)),
    (
        "ssn|soc(?:ial)? sec(?:urity)?(?: no)?|ss no|passport(?: no| id)?|id card(?: no| id)?|idcard|^id no",
        Label(Kind.ID),
    ),
    ("(?:national|resident|citizen|state|government|tax|military) (?:id|id no)|(?:cert|identity) no", Label(Kind.ID)),
    ("(?:drivers?|driver s|driving) license(?: no| id)?|license no|^drivers|dl no|nhs(?: no)?|itin", Label(Kind.ID)),
    (
        "(?:phone|mobile|fax|pager|pgr|beeper|bleep|cellphone)(?: (?:no|home|work|cell|mobile))?|(?:contact|cell) no",
        Label(Kind.PHONE),
    ),
    ("(?:callback|call back|home|work) no|(?:home|work|cell|mobile|day|night) ph|^cell", Label(Kind.PHONE)),
    ("callback|ext|extension|ph", Label(Kind.PHONE, weak=True)),
    ("email(?: address| id)?", Label(Kind.EMAIL)),
    ("zip(?: code)?|zipcode|post(?:al)? ?code|postal|pst code", Label(Kind.POSTAL)),
    (
        f"(?:insurance|policy|member|subscriber|medicare|medicaid|beneficiary|plan|payer|group)(?: card)? {_KEY}"
        f"|mbi|hicn",
        Label(Kind.INSURANCE),
    ),
    ("medicare|medicaid|policy|insurance|rx group", Label(Kind.INSURANCE, weak=True)),
    ("(?:credit|debit|bank|payment) (?:card|account)(?: no)?|card no|iban|routing no", Label(Kind.CARD)),
    (f"(?:inhos|inhosp|inpatient|inp|admission|adm|admit|hadm|stay|icustay) {_KEY}", Label(Kind.ADMISSION)),
    (
        f"(?:visit|otpt|outpatient|emg|rgst|registration|appointment|episode)(?: unq| occurrence| detail)? {_KEY}"
        "|csn(?: id)?|^har|visit source value",
        Label(Kind.VISIT),
    ),
    ("(?:mrn|mr no|pid|empi|mpi|urn|usubjid|subjid|accession|barcode|medical record)(?: no| id)?", Label(Kind.RECORD)),
    (
        f"(?:{PATIENT_ROLES}|record|chart|case|specimen|sample|acc|unit|study|exam|report|order|requisition|path"
        f"|pathology|lab|rx|prescription)(?: unq| unique)? {_KEY}|(?:patient|person|subject) (?:code|source value)"
        f"|^record"
        "|org no",
        Label(Kind.RECORD),
    ),
    (
        f"(?:{STAFF_ROLES}|org|user|care site|location)(?: code| {_KEY}| source value)|prm key|primary key|npi|dea"
        "|(?:npi|dea|badge|tax) no|badge(?: id)?|user name|username|login(?: name| id)?",
        Label(Kind.CODE),
    ),
    (
        f"(?:account|claim|invoice|receipt|serial|device|plate|vehicle|auth|authorization|confirmation|reference|ref"
        f"|tracking|ticket|band|run|incident|booking|inmate|intake|certificate|student|wechat) {_KEY}|license plate"
        f"|vin|udi|imei|(?:ip"
        f"|mac) address|^ip",
        Label(Kind.CODE),
    ),
    (
        "account|serial|sn|s n|plate|claim|license|specimen|case|chart|visit|acc|fin|wechat|handle|user|ref"
        "|registration",
        Label(Kind.CODE, weak=True),
    ),
    ("^id|^key", Label(Kind.RECORD, weak=True, needs_person=True)),
    (f"(?:{STAFF_ROLES})(?: s)?(?: {_NAME_PART})? (?:name|signature)", Label(Kind.STAFF)),
    (
        f"(?:{PATIENT_ROLES}|self)(?: s)? (?:name|signature|initials|first|last)|{_NAME_PART} name|name {_NAME_PART}"
        f"|surname|forename|nickname|name of (?:the )?(?:{PATIENT_ROLES})|(?:print|printed|your) name",
        Label(Kind.NAME),
    ),
    (f"name of (?:the )?(?:{STAFF_ROLES})", Label(Kind.STAFF)),
    (
        f"{STAFF_ROLES}|signature|signed|(?:signed|dictated|transcribed|entered|created|updated|modified|reviewed"
        "|ordered|referred|performed|verified|approved|collected|read|seen|prepared|completed|recorded|reported"
        "|requested|authored|interpreted|administered|consented) by",
        Label(Kind.STAFF, weak=True),
    ),
    (f"{PATIENT_ROLES}|aka|alias|accompanied by", Label(Kind.NAME, weak=True)),
    ("^(?:name|first|last|middle|given|family|maiden|initials)", Label(Kind.NAME, needs_person=True)),
    ("address (?:state|province|country|prov|provider)|^(?:state|province|country)", Label(Kind.TEXT)),
    (
        r"address(?: \w+){0,2}|street(?: name| no)?|city|town|county|village|district|residence|birth ?place"
        "|place of birth|hometown|census tract|(?:county )?fips|apt|apartment|house no",
        Label(Kind.ADDRESS),
    ),
    ("^org name", Label(Kind.ORG, weak=True)),  # or an organism's
    (
        "(?:org|employer|school|company|clinic|pharmacy|practice|wrk unt|work unit|care site) name|employer|workplace"
        "|wrk unt|work unit",
        Label(Kind.ORG),
    ),
    ("org|school|company|clinic|pharmacy", Label(Kind.ORG, weak=True)),
    (
        "latitude|longitude|(?:gps|geo|home) (?:lat|lon|lng)|^coordinates|password|^(?:photo|fingerprint)",
        Label(Kind.BLANK),
    ),
    ("^(?:lat|lon|lng)", Label(Kind.BLANK, needs_person=True)),
    (
        r"date|dob|dod|dos|lmp|edd|birthday|birthdate|born|yob|birth year|year of (?:birth|death)|date of(?: \w+){1,2}"
        r"|^date \w+|(?:birth|admit|admission|discharge|death|visit|service) day",
        Label(Kind.DATE),
    ),
    (
        r"\w*time|year|\w+ed (?:at|on)|admitted|discharged|collected|received|created|updated|issued|start|stop|end"
        r"|gmt \w+",
        Label(Kind.DATE, weak=True),
    ),
    (r"age(?: (?:in )?(?:years?|yrs|y|sui)| at(?: \w+){1,2})?|aged|ageyrs", Label(Kind.AGE)),
    ("sex(?: code| name| source value)?", Label(Kind.SEX)),
    (
        "(?:drug|medication|medicine|med|test|product|procedure|diagnosis|dept|department|unit|generic|brand|lab|panel"
        "|vaccine|allergen|allergy|disease|condition|organism|analyte|gene|race|ethnicity|language|occupation|route)s?"
        "(?: name| code)?",
        Label(Kind.TEXT, holds_terms=True),
    ),
    (
        "(?:item|ward|file|field"
        "|column|table|code|display) name"
        "|ward|marital|height|weight|bmi|allergies|notes?"
        "|comments?|remarks?|description|result|value|amount|cost|fee|price|dose|quantity|item|^code",
        Label(Kind.TEXT),
    ),
]

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_KNOWN = {*re.findall("[a-z]{2,}", " ".join(pattern for pattern, _ in RULES)), *_SPELT_OUT, *_SPELLINGS}
_ENDINGS = ("name", "id", "no", "num", "number", "date", "code", "phone", "address", "addr", "key", "time", "birth")


def words_of(name: str) -> str:
    """Split a name at its case changes and separators, and spell out its abbreviations."""
    words = [word.lower() for word in _WORD.findall(name.replace("#", " no "))]
    return " ".join(_SPELT_OUT.get(part, part) for word in words for part in _unglue(word))


def _unglue(word: str) -> list[str]:
    """Split PATIENTNAME or fname, but not "valid" or "mono"."""
    if word not in _KNOWN:
        for ending in _ENDINGS:
            head = word.removesuffix(ending)
            if head != word and (head in _KNOWN or (ending == "name" and head in ("f", "l", "m", "p"))):
                return ["patient" if head == "p" else head, ending]
        for head in (word[:length] for length in range(len(word) - 4, 3, -1)):
            if head in _KNOWN:
                rest = _unglue(word[len(head) :])
                if len(rest) > 1 or rest[0] in _KNOWN:
                    return [head, *rest]
    return [word]
