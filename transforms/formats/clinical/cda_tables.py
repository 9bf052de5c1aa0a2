"""CDA R2, with C-CDA, WS/T 500 and HL7 v3 messages: what an element's name says about it."""

from medveil.schemas.kinds import Kind


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


# Their roots and extensions name a template or a version, and no instance.
DEFINITIONS = _names("templateId typeId interactionId profileId")
CODE_ATTRIBUTES = _names(
    "code codeSystem codeSystemVersion classCode moodCode typeCode determinerCode contextControlCode nullFlavor unit"
    " use qualifier type valueSet valueSetVersion operator mediaType representation compression language currency"
    " inversionInd negationInd contextConductionInd institutionSpecified inclusive displayable ITSVersion root"
    " integrityCheck integrityCheckAlgorithm"
)
# HL7 v3 messages wrap the items of a list, and the parts of a name or an address, in these.
WRAPPERS = _names("item part")

NAME_PARTS = _names("given family name")
# Who a `name` belongs to, by the element above it. Any other that ends in Person is staff.
OWNERS = {
    **dict.fromkeys(
        _names(
            "patient patientPerson guardianPerson associatedPerson relatedPerson subject subjectPerson person"
            " relationshipHolder relationshipHolder1 contactPerson livingSubjectName"
        ),
        Kind.NAME,
    ),
    **dict.fromkeys(_names("informationRecipient"), Kind.STAFF),
    **dict.fromkeys(_names("location scopingEntity"), Kind.ORG),
    "place": Kind.ADDRESS,
    "manufacturerOrganization": Kind.TEXT,
}
ADDRESS_PARTS = {
    "postalCode": Kind.POSTAL,
    "ZIP": Kind.POSTAL,
    **dict.fromkeys(_names("state country delimiter STA CNT"), Kind.TEXT),
}
TIMES = _names(
    "time effectiveTime birthTime deceasedTime copyTime creationTime expectedUseTime useablePeriod validTime"
)
BOUNDS = _names("low high center phase comp any")

# In WS/T 500, beds, rooms, departments and wards are organizations too. They identify nobody.
DEPARTMENT_ROOTS = frozenset(f"2.16.156.10011.1.{number}" for number in (21, 22, 26, 27))
AGE_CODES = _names("445518008 397659008 30525-0 21612-7 21611-9 DE02.01.026.00")
YEARS = _names("a yr year years 岁 年")
LONG_NUMERIC_SYSTEMS = _names("2.16.840.1.113883.6.96 2.16.840.1.113883.6.69")
GENDER_SYSTEM = "2.16.840.1.113883.5.1"
PUBLIC_ROOTS = ("2.16.840.1.113883.4.", "2.16.840.1.113883.10.", "2.16.840.1.113883.6.", "2.16.156.10011.")
