"""What medveil knows of attributes beyond the actions of the standard's table."""

from medveil.schemas.kinds import Kind

_BY_KIND = {
    Kind.NAME: "PatientName OtherPatientNames PatientBirthName PatientMotherBirthName ResponsiblePerson",
    Kind.RECORD: """PatientID OtherPatientIDs AccessionNumber StudyID MedicalRecordLocator RequestedProcedureID
        ScheduledProcedureStepID PerformedProcedureStepID PlacerOrderNumberImagingServiceRequest
        FillerOrderNumberImagingServiceRequest ClinicalTrialSubjectID ClinicalTrialSubjectReadingID SpecimenIdentifier
        SpecimenAccessionNumber ContainerIdentifier SlideIdentifier BarcodeValue ResultsID InterpretationID
        HL7InstanceIdentifier""",
    Kind.ADMISSION: "AdmissionID",
    Kind.VISIT: "ServiceEpisodeID",
    Kind.CODE: """DeviceSerialNumber StationName DetectorID XRayDetectorID XRaySourceID SourceSerialNumber
        TreatmentMachineName DeviceLabel DeviceID UniqueDeviceIdentifier ClinicalTrialProtocolID ClinicalTrialSiteID
        StorageMediaFileSetID""",
    Kind.PHONE: """PatientTelephoneNumbers PersonTelephoneNumbers ReferringPhysicianTelephoneNumbers
        OrderCallbackPhoneNumber""",
    Kind.ADDRESS: "PatientAddress PersonAddress ReferringPhysicianAddress InstitutionAddress",
    Kind.ORG: """InstitutionName VerifyingOrganization ResponsibleOrganization HumanPerformerOrganization
        ClinicalTrialSponsorName ClinicalTrialSiteName ClinicalTrialCoordinatingCenterName
        ClinicalTrialProtocolEthicsCommitteeName""",
}
# Any other person's name is of the staff.
KINDS = {keyword: kind for kind, keywords in _BY_KIND.items() for keyword in keywords.split()}

# The action for attributes that the table lacks, or where its own would break a conformant file or give a date away.
AMENDMENTS = {
    **dict.fromkeys(
        """IssuerOfAccessionNumberSequence IssuerOfPatientIDQualifiersSequence OrderPlacerIdentifierSequence
        OrderFillerIdentifierSequence PatientBirthDateInAlternativeCalendar PatientDeathDateInAlternativeCalendar
        PatientAlternativeCalendar ResponsiblePersonRole EncryptedAttributesSequence MACParametersSequence
        PrivateDataElementCharacteristicsSequence FileSetDescriptorFileID SpecificCharacterSetOfFileSetDescriptorFile
        ClinicalTrialProtocolEthicsCommitteeName LengthToEnd SOPAuthorizationComment TemplateVersion
        TemplateLocalVersion RequestingPhysicianIdentificationSequence SecondaryCaptureDeviceID
        HardcopyCreationDeviceID NTPSourceAddress GridID ModifiedImageID OwnerID RecordKey PriorRecordKey
        ObjectBinaryIdentifierTrial ObjectDirectoryBinaryIdentifierTrial IdentifierCodeSequenceTrial
        DocumentingOrganizationIdentifierCodeSequenceTrial DocumentIdentifierCodeSequenceTrial
        DocumentAuthorIdentifierCodeSequenceTrial DocumentingObserverIdentifierCodeSequenceTrial
        ProcedureIdentifierCodeSequenceTrial""".split(),  # noqa: SIM905
        "X",
    ),
    **dict.fromkeys(
        ["FileSetID", "ResponsiblePerson", "ResponsibleOrganization", "BreedRegistrationSequence"], "EMPTY"
    ),
    **dict.fromkeys(
        """RequestedProcedureID ScheduledProcedureStepID HL7InstanceIdentifier DeviceID StorageMediaFileSetID
        RetrieveURL RetrieveURI StorageURL ContactURI ContactDisplayName FileAccessURI LocalNamespaceEntityID
        UniversalEntityID StoredInstanceBaseURI FolderAccessURI ContextGroupVersion
        ContextGroupLocalVersion""".split(),  # noqa: SIM905
        "D",
    ),
}

TECHNICAL = frozenset(
    """Manufacturer ManufacturerModelName ManufacturerModelVersion SoftwareVersions ConvolutionKernel FilterType
    SequenceName PulseSequenceName ReceiveCoilName TransmitCoilName ReceiveCoilManufacturerName
    TransmitCoilManufacturerName ImagedNucleus RescaleType ReconstructionMethod AttenuationCorrectionMethod
    ScatterCorrectionMethod Radiopharmaceutical DetectorManufacturerName DetectorManufacturerModelName
    SecondaryCaptureDeviceManufacturer SecondaryCaptureDeviceManufacturerModelName
    SecondaryCaptureDeviceSoftwareVersions HardcopyDeviceManufacturer HardcopyDeviceSoftwareVersion AlgorithmName
    AlgorithmVersion SegmentAlgorithmName CodingSchemeDesignator CodingSchemeVersion CodingSchemeName
    CodingSchemeExternalID CodingSchemeRegistry CodingSchemeURL MappingResourceName
    MIMETypeOfEncapsulatedDocument ListOfMIMETypes WindowCenterWidthExplanation PositionReferenceIndicator
    TimezoneOffsetFromUTC""".split()  # noqa: SIM905
)

PUBLIC_SCHEMES = frozenset(
    "DCM SCT SRT SNM3 99SDM LN UCUM NCIt RADLEX FMA MDC SCPECG UMLS I9 I9C I10 I10P C4 RFC5646 RFC3066".split()  # noqa: SIM905
)

# Concepts of PS3.16 whose text is an identifier.
CONCEPT_KINDS = {
    "121029": Kind.NAME,  # subject name
    "121036": Kind.NAME,  # mother of fetus
    **dict.fromkeys(["121009", "113873"], Kind.ORG),
    **dict.fromkeys(["121020", "121021", "121022", "121030", "121041", "111700"], Kind.RECORD),
    **dict.fromkeys(
        ["121013", "121016", "121017", "121193", "121196", "121197", "113871", "113872", "113877", "113880", "128774"],
        Kind.CODE,
    ),
}
AGE_CONCEPTS = frozenset({"121033", "30525-0", "424144002", "397669002"})

# Measurements that research often needs: SUV factors, diffusion gradients, table speed and pitch.
SAFE_PRIVATE = frozenset(
    f"{block},{element}"
    for block, elements in {
        "7053,Philips PET Private Group": "00 09",
        "2001,Philips Imaging DD 001": "03 04",
        "2005,Philips MR Imaging DD 001": "0D 0E B0 B1 B2",
        "0019,SIEMENS MR HEADER": "0C 0D 0E 27",
        "0019,GEMS_ACQU_01": "23 24 27 BB BC BD",
        "0043,GEMS_PARM_01": "27 39",
        "01F1,ELSCINT1": "26 27",
    }.items()
    for element in elements.split()
)
