"""FHIR, DSTU2 to R5: what an element's name says about it."""

from medveil.schemas.kinds import Kind


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


# Codes, units, versions and the URIs of definitions.
CODES = _names(
    "resourceType system code version versionId unit currency comparator status use type intent priority category"
    " criticality severity mode method kind relation language contentType profile fhirVersion valueCode valueUri"
    " linkId implicitRules clinicalStatus class"
    " verificationStatus docStatus lifecycleStatus periodUnit durationUnit when dayOfWeek daysOfWeek timeOfDay"
    " valueTime lotNumber outcome action targetProfile sigFormat targetFormat etag confidentiality"
)
# Terminologies with codes that can look like a phone number.
LONG_NUMERIC_SYSTEMS = _names("http://snomed.info/sct http://hl7.org/fhir/sid/ndc")
MEASURES = _names("value valueDecimal valueInteger factor period duration frequency count size rank sequence total")
QUANTITIES = ("Quantity", "Age", "Duration", "Money", "low", "high", "numerator", "denominator", "quantity", "amount")
# They name a definition, by its URI or like a reference.
CANONICALS = _names(
    "valueCanonical instantiatesCanonical questionnaire definition valueSet answerValueSet library measure derivedFrom"
    " baseDefinition definitionCanonical"
)
LINKS = _names("reference fullUrl location url uri source ifNoneExist valueUrl")
BINARY = _names("data valueBase64Binary blob query")

_TYPED_STRINGS = {
    Kind.NAME: "family given authorString",
    Kind.ADDRESS: "line city district",
    Kind.POSTAL: "postalCode",
    Kind.INSURANCE: "subscriberId",
    Kind.CODE: "serialNumber distinctIdentifier carrierHRF carrierAIDC preAuthRef altId",
    Kind.BLANK: "latitude longitude altitude",
    Kind.TEXT: "state country prefix suffix title description display text",
}
KINDS = {name: kind for kind, names in _TYPED_STRINGS.items() for name in names.split()}

# Who a resource is, for its `name` and for the `display` of a reference to it.
RESOURCES = {
    **dict.fromkeys(["Patient", "RelatedPerson", "Person", "FamilyMemberHistory"], Kind.NAME),
    **dict.fromkeys(["Practitioner", "PractitionerRole"], Kind.STAFF),
    **dict.fromkeys(["Organization", "Location"], Kind.ORG),
}
# The same for a reference that does not show the type of its target.
_REFERENCES = {
    Kind.NAME: "subject patient beneficiary subscriber policyHolder for candidate",
    Kind.STAFF: (
        "practitioner generalPractitioner individual requester performer recorder asserter author authorReference"
        " authenticator attester enterer resultsInterpreter collector prescriber actor who provider informationSource"
        " sender recipient member party careManager orderer"
    ),
    Kind.ORG: (
        "organization managingOrganization serviceProvider custodian assigner facility location onBehalfOf insurer"
        " payor issuer"
    ),
}
REFERENCES = {name: kind for kind, names in _REFERENCES.items() for name in names.split()}
# Their `url` is a canonical name that other resources cite, and no place.
DEFINITIONS = _names(
    "CodeSystem ValueSet ConceptMap StructureDefinition Questionnaire Library Measure PlanDefinition"
    " ActivityDefinition SearchParameter OperationDefinition CapabilityStatement ImplementationGuide NamingSystem"
)
# Tables carry the ids of these too.
JOINED = _names("Patient Person RelatedPerson Practitioner Encounter Organization")
CONTACT_SYSTEMS = _names("phone fax email pager url sms other")
IDENTIFIER_NAMES = _names("requisition accession")

_ABSENT = "http://hl7.org/fhir/StructureDefinition/data-absent-reason"
# FHIR allows no empty value: this extension stands in for one.
MASKED_JSON = f'{{"extension":[{{"url":"{_ABSENT}","valueCode":"masked"}}]}}'
MASKED_XML = f'<extension xmlns="http://hl7.org/fhir" url="{_ABSENT}"><valueCode value="masked"/></extension>'
