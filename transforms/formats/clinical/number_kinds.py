"""What HL7's identifier types and the registered systems say about a number. All three standards share them."""

from medveil.schemas.kinds import Kind

# HL7 table 0203.
BY_TYPE = {
    **dict.fromkeys(["SS", "SB", "DL", "PPN", "NI", "CZ", "PRC", "TAX", "NNCHN", "NNUSA", "NH", "NHS"], Kind.ID),
    **dict.fromkeys(["MB", "SN", "MA", "MC", "HC", "JHN", "NIIP"], Kind.INSURANCE),
    **dict.fromkeys(["BA", "BC", "AM", "VS", "MS", "DI"], Kind.CARD),
    **dict.fromkeys(["NPI", "DEA", "PRN", "MD", "DN", "EI", "AN", "SNO", "UDI"], Kind.CODE),
    **dict.fromkeys(["MR", "PI", "PT", "ACSN"], Kind.RECORD),
    "VN": Kind.VISIT,
}

_BY_SYSTEM = {
    "2.16.840.1.113883.4.1": Kind.ID,
    "2.16.840.1.113883.2.1.4.1": Kind.ID,
    "2.16.840.1.113883.4.6": Kind.CODE,
    "2.16.840.1.113883.4.572": Kind.INSURANCE,
    "2.16.840.1.113883.4.927": Kind.INSURANCE,
    "2.16.156.10011.1.3": Kind.ID,
    "2.16.156.10011.1.11": Kind.VISIT,
    "2.16.156.10011.1.12": Kind.ADMISSION,
    "2.16.156.10011.1.15": Kind.INSURANCE,
    "us-ssn": Kind.ID,
    "nhs-number": Kind.ID,
    "us-npi": Kind.CODE,
    "us-mbi": Kind.INSURANCE,
    "us-medicare": Kind.INSURANCE,
}
_LICENCES_AND_PASSPORTS = ("2.16.840.1.113883.4.3.", "2.16.840.1.113883.4.330.", "passport-")


def kind_of_system(system: str) -> Kind | None:
    """`system` is an OID or a URI."""
    name = system.removeprefix("urn:oid:").rpartition("/")[2]
    return Kind.ID if name.startswith(_LICENCES_AND_PASSPORTS) else _BY_SYSTEM.get(name)
