"""HL7 v2.3 to v2.8: the data types of the fields that can identify, and what their components hold.

A field that is not listed is searched as text, and a full date is recognized in any field. Beside the standard's
types, a kind's name (ID, ADDRESS) marks a plain string that holds one, KEEP a field that never changes, and KEY a
free field that often holds a key.
"""

from medveil.schemas.kinds import Kind

_BATCH = {"HD": (4, 6), "TS": (7,), "KEY": (11, 12)}
_SEGMENTS: dict[str, dict[str, tuple[int, ...]]] = {
    "MSH": {"HD": (4, 6), "TS": (7,), "KEY": (10,), "KEEP": (9, 11, 12, 15, 16, 17, 18, 21), "XON": (22, 23)},
    "FHS": _BATCH,
    "BHS": _BATCH,
    "MSA": {"KEY": (2,)},
    "SFT": {"KEEP": (2, 4)},
    "EVN": {"TS": (2, 3, 6), "XCN": (5,), "HD": (7,)},
    "PID": {
        "CX": (2, 3, 4, 18, 21), "XPN": (5, 6, 9), "TS": (7, 29, 33), "SEX": (8,), "XAD": (11,), "ADDRESS": (12, 23),
        "XTN": (13, 14, 40), "ID": (19, 20), "HD": (34,),
    },
    "PD1": {"XON": (3, 14), "XCN": (4,), "CX": (10,)},
    "MRG": {"CX": (1, 2, 3, 4, 5, 6), "XPN": (7,)},
    "NK1": {
        "XPN": (2, 26, 30), "XAD": (4, 32), "XTN": (5, 6, 31, 40, 41), "CX": (12, 33), "XON": (13,), "SEX": (15,),
        "TS": (8, 9, 16), "ID": (37,), "ADDRESS": (38,),
    },
    "PV1": {
        "PL": (3, 6, 11, 42, 43), "CX": (5, 19, 50, 54), "XCN": (7, 8, 9, 17, 52), "HD": (39,), "TS": (44, 45),
    },
    "PV2": {"PL": (1,), "TS": (8, 9), "XCN": (13,), "XON": (23,)},
    "GT1": {
        "CX": (2, 19, 29), "XPN": (3, 4, 16, 42, 45), "XAD": (5, 17), "XTN": (6, 7, 18, 46), "TS": (8, 24),
        "SEX": (9,), "ID": (12,), "XON": (21, 51), "ADDRESS": (56,),
    },
    "IN1": {
        "CX": (3, 10, 54), "XON": (4, 9, 11), "XAD": (5, 19, 44), "XPN": (6, 16), "XTN": (7,), "CODE": (14, 28),
        "INSURANCE": (8, 36, 46, 49), "TS": (12, 13, 18), "XCN": (30,), "SEX": (43,), "ADDRESS": (52,),
    },
    "IN2": {
        "CX": (1, 25), "ID": (2, 10), "XCN": (3,), "INSURANCE": (6, 8, 26, 61), "XPN": (7, 9, 22, 40, 49, 52),
        "XTN": (50, 53, 58, 63, 64), "XON": (69, 70),
    },
    "IN3": {"CX": (2,), "XCN": (3, 8, 14, 25), "NAME": (15,), "XTN": (16, 19)},
    "ACC": {"TS": (1,), "ADDRESS": (3,), "XCN": (7,), "NAME": (9,), "XAD": (11,), "EI": (13,)},
    "DB1": {"CX": (3,)},
    "PDA": {"PL": (2,), "XCN": (5, 8)},
    "AL1": {"TS": (6,)},
    "IAM": {"EI": (7,), "TS": (11, 13), "XPN": (14,), "XCN": (18, 21, 23, 25), "XON": (19,)},
    "DG1": {"TS": (5, 19), "XCN": (16,), "EI": (20, 22)},
    "PR1": {"TS": (5,), "XCN": (8, 11, 12), "EI": (19, 25), "PL": (23,)},
    "PRB": {"EI": (4, 5)},
    "GOL": {"EI": (4, 5)},
    "ROL": {"EI": (1,), "XCN": (4,), "XAD": (11,), "XTN": (12,), "PL": (13,), "XON": (14,)},
    "PRT": {"EI": (1, 10, 16, 21), "XCN": (5,), "XON": (8,), "PL": (9,), "XAD": (14,), "XTN": (15,), "KEEP": (19,),
            "CODE": (20,)},
    "CTD": {"XPN": (2,), "XAD": (3,), "PL": (4,), "XTN": (5,), "CODE": (7,)},
    "PRD": {"STAFF_XPN": (2,), "XAD": (3, 11), "PL": (4, 12), "XTN": (5, 13), "CODE": (7,), "XON": (10,)},
    "STF": {"CODE": (1,), "CX": (2,), "STAFF_XPN": (3,), "TS": (6,), "XTN": (10, 15), "XAD": (11,), "ID": (22,)},
    "PRA": {"CODE": (1, 6)},
    "RF1": {"EI": (6, 11)},
    "AUT": {"EI": (6,)},
    "ORC": {
        "EI": (2, 3), "EIP": (4, 8), "TS": (9, 15), "XCN": (10, 11, 12, 19), "PL": (13,), "XTN": (14, 23),
        "XON": (21,), "XAD": (22, 24), "CX": (33,),
    },
    "OBR": {
        "EI": (2, 3, 51, 52), "TS": (6, 7, 8, 14, 22), "XCN": (10, 16, 28), "XTN": (17,), "KEY": (18, 19, 20, 21),
        "EIP": (29, 54), "NDL": (32, 33, 34, 35), "CX": (53,), "FT": (13,),
    },
    "OBX": {
        "KEEP": (2, 6, 8, 11), "NM": (4, 7), "TS": (12, 14, 19), "XCN": (16, 25), "EI": (18, 21), "XON": (23,),
        "XAD": (24,), "EIP": (33,),
    },
    "NTE": {"FT": (3,), "XCN": (5,)},
    "SPM": {"EIP": (2, 3), "CX": (30, 31), "EI": (32,)},
    "SAC": {"EI": (1, 2, 3, 4, 5)},
    "IPC": {"EI": (1, 2, 3, 4)},
    "CTI": {"EI": (1,)},
    "TXA": {"TS": (4, 6, 7, 8), "XCN": (5, 9, 10, 11, 22, 23), "EI": (12, 13, 14, 15), "CODE": (16,)},
    "FT1": {
        "KEY": (2, 3), "PL": (16,), "XCN": (20, 21, 24), "EI": (23,), "CX": (30, 38, 39), "XON": (32, 33),
        "CODE": (42,), "NM": (10, 11, 12, 15, 22),
    },
    "RXA": {"TS": (3, 4), "NM": (6,), "XCN": (10,), "PL": (11, 27), "KEEP": (15,), "XAD": (28,)},
    "RXD": {"NM": (4,), "CODE": (7,), "XCN": (10,), "PL": (13,), "KEEP": (18,), "XAD": (31,), "XTN": (34,)},
    "RXE": {"NM": (3, 4), "PL": (8, 42), "XCN": (13, 14), "CODE": (15,), "XAD": (41, 43), "XTN": (45,)},
    "RXG": {"NM": (5, 6), "PL": (11, 29), "KEEP": (19,), "XAD": (28, 30)},
    "RXO": {"NM": (2, 3), "PL": (8, 34), "XCN": (14, 15), "XAD": (33, 35), "XTN": (36,)},
    "SCH": {
        "EI": (1, 2, 23, 24, 26, 27), "EIP": (4,), "XCN": (12, 16, 20), "XTN": (13, 17, 21), "XAD": (14, 18),
        "PL": (15, 19, 22),
    },
    "ARQ": {
        "EI": (1, 2, 22, 23, 24, 25), "EIP": (4,), "XCN": (15, 19), "XTN": (16, 20), "XAD": (17,), "PL": (18, 21),
    },
    "AIP": {"XCN": (3,)},
    "AIL": {"PL": (3,)},
    "QRD": {"TS": (1,), "KEY": (4,), "PATIENT_XCN": (8,)},
}  # fmt: skip

FIELD_TYPES = {
    segment: {number: name for name, numbers in types.items() for number in numbers}
    for segment, types in _SEGMENTS.items()
}

# By component, and by subcomponent where only one is meant (0 stands for all).
Components = dict[tuple[int, int], Kind]


def _person(kind: Kind, *components: int) -> Components:
    return {(component, 0): kind for component in components}


COMPONENTS: dict[str, Components] = {
    "XPN": _person(Kind.NAME, 1, 2, 3, 15),
    "PN": _person(Kind.NAME, 1, 2, 3),
    "STAFF_XPN": _person(Kind.STAFF, 1, 2, 3, 15),
    "XCN": {(1, 0): Kind.CODE, **_person(Kind.STAFF, 2, 3, 4)},
    "PATIENT_XCN": {(1, 0): Kind.RECORD, **_person(Kind.NAME, 2, 3, 4)},
    # Many senders write NDL with components, as if it were an XCN.
    "NDL": {
        (1, 1): Kind.CODE,
        **{(1, n): Kind.STAFF for n in (2, 3, 4)},
        **_person(Kind.STAFF, 2, 3),
        (7, 1): Kind.ORG,
    },
    "CX": {(1, 0): Kind.RECORD, (6, 1): Kind.ORG},
    "EI": {(1, 0): Kind.RECORD},
    "EIP": {(1, 1): Kind.RECORD, (2, 1): Kind.RECORD},
    "XAD": {
        **dict.fromkeys([(1, 0), (2, 0), (3, 0), (8, 0), (9, 0), (10, 0), (20, 0)], Kind.ADDRESS),
        (5, 0): Kind.POSTAL,
        (19, 0): Kind.NAME,
    },
    "XTN": {(1, 0): Kind.PHONE, (4, 0): Kind.EMAIL, (12, 0): Kind.PHONE},
    "XON": {(1, 0): Kind.ORG, (3, 0): Kind.CODE, (8, 1): Kind.ORG, (10, 0): Kind.CODE},
    "HD": {(1, 0): Kind.ORG},
    "PL": {(4, 1): Kind.ORG},
    "RP": {(1, 0): Kind.CODE},
    **{kind.name: {(1, 0): kind} for kind in (Kind.ID, Kind.INSURANCE, Kind.CODE, Kind.NAME, Kind.SEX)},
    "ADDRESS": {(1, 0): Kind.ADDRESS, (2, 0): Kind.ADDRESS},
}
SAME_AS = {"AD": "XAD", "TN": "XTN", "CN": "XCN", "CK": "CX", "DT": "TS", "DTM": "TS", "SN": "NM", "NA": "NM"}
TEXT_TYPES = frozenset({"ST", "TX", "FT"})
# The component that holds the family name; the given name follows it.
FAMILY_NAME = {"XPN": 1, "PN": 1, "STAFF_XPN": 1, "XCN": 2, "PATIENT_XCN": 2}
# In a coded element: the codes, their systems, and the systems' versions.
CODE_COMPONENTS = frozenset({1, 3, 4, 6, 7, 8, 10, 12, 13, 14})
# Systems with codes that can look like a phone number.
LONG_NUMERIC_SYSTEMS = frozenset({"SCT", "SNM", "SNOMED", "SNOMEDCT", "NDC"})
# Table 0396, and what senders write for it.
CODING_SYSTEMS = (
    r"HL7\w*|99\w+|L|LN|LOINC|LOCAL|SCT|SNM\d?|SNOMED.*|I9\w*|I10\w*|ICD.*|C4|C5|CPT\w*|HCPCS|NDC|CVX|MVX|RXN\w*|UCUM"
    r"|ISO.*|ANSI?\+|CDC\w+|NCIT|NIP\d+|NUCC|DCM|MDC|UNII|FDDC|WHO\w*|ATC|CAS|GB[/\w.-]+|CV\d[\d.]+|urn:\S+|https?:\S+"
    r"|[0-2](?:\.\d+){3,}"
)
