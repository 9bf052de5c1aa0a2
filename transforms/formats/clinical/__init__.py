"""The health standards: HL7 v2, FHIR and CDA, each read by what its fields mean."""
