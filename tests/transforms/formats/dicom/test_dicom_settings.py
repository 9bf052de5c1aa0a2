import subprocess
import sys

import pytest
from dicom_files import NO_TAGGER, ROOT, image, load, saved
from support import PSEUDONYM, run

from medveil.schemas.errors import WrongCall
from medveil.schemas.settings import load_settings


def deliver(home, profile=None, **config):
    dataset = image(
        AccessionNumber="A240318771",
        DeviceSerialNumber="SN44871",
        InstitutionName="Harrowgate Clinic",
        PerformingPhysicianName="Whitlock^Rohan",
        StudyDescription="Chest",
        SeriesDescription="Scout",
        PatientSex="F",
        PatientAge="047Y",
        PatientWeight="61",
        SeriesDate="20240319",
        ContentDate="20240319",
        Modality="US",
    )
    block = dataset.private_block(0x0019, "SIEMENS MR HEADER", create=True)
    block.add_new(0x0C, "IS", "1000")
    block.add_new(0x08, "CS", "HIDDEN")
    config["dicom"] = {"trust_pixels": ["US"], **config.get("dicom", {})}
    return load(run(home, {"a": saved(dataset)}, config=NO_TAGGER | config, profile=profile).bytes("a"))


def method_codes(dataset):
    return [int(one.CodeValue) - 113100 for one in dataset.DeidentificationMethodCodeSequence]


def test_retain_options_and_overrides(tmp_path):
    retained = {f"retain_{name}": True for name in ("uids", "device_identity", "institution_identity", "safe_private")}
    tags = {"StudyDescription": "remove", "(0008,103E)": "dummy", "00081050": "keep", "PatientWeight": "empty"}
    dataset = deliver(tmp_path, "direct-only", dicom=retained | {"tags": tags}, policy={"skip_fields": ["PatientID"]})
    assert (dataset.StudyInstanceUID, dataset.StudyDate, dataset.PatientID) == (f"{ROOT}.1", "20240318", "P7731905")
    assert (dataset.DeviceSerialNumber, dataset.InstitutionName) == ("SN44871", "Harrowgate Clinic")
    assert [element.value for element in dataset if element.tag.is_private] == ["SIEMENS MR HEADER", 1000]
    assert (dataset.get("StudyDescription"), dataset.SeriesDescription, dataset.PatientWeight) == (
        None,
        "REMOVED",
        None,
    )
    assert dataset.PerformingPhysicianName == "Whitlock^Rohan" and "exceptions" in dataset.DeidentificationMethod
    assert method_codes(dataset) == [0, 4, 5, 6, 8, 9, 10, 11, 12]


def test_the_basic_profile_alone(tmp_path):
    options = dict.fromkeys(["retain_patient_characteristics", "clean_descriptors", "clean_structured_content"], False)
    identifiers = {"name": "mask", "record": "redact"}
    dataset = deliver(tmp_path, dicom=options, quasi={"dates": "redact"}, identifiers=identifiers)
    assert (dataset.PatientName, dataset.PatientID) == ("O***** B********", "[CODE]")
    assert (dataset.StudyDate, dataset.StudyTime, dataset.ContentDate, dataset.PatientSex) == ("", "", "19000101", "")
    assert not {"PatientAge", "StudyDescription", "PerformingPhysicianName"} & set(dataset.dir())
    assert method_codes(dataset) == [0] and dataset.LongitudinalTemporalInformationModified == "REMOVED"
    assert dataset.PatientIdentityRemoved == "NO"  # a mask shows the initials


def test_safe_harbor_gives_years_and_uids_that_later_runs_keep(tmp_path):
    first, second = (deliver(tmp_path, "safe-harbor") for _ in range(2))
    assert first.StudyDate == "20240101" and PSEUDONYM.fullmatch(first.AccessionNumber)
    assert first.StudyInstanceUID == second.StudyInstanceUID and first.StudyInstanceUID.startswith("2.25.")


@pytest.mark.parametrize(
    ("dicom", "message"),
    [
        ({"tags": {"StudyDescriptoin": "keep"}}, "did you mean StudyDescription"),
        ({"tags": {"StudyDescription": "hash"}}, "remove"),
        ({"tags": {"(0019,100C)": "keep"}}, "safe_private"),
        ({"tags": {"PixelData": "remove"}}, "cannot be overridden"),
        ({"safe_private": ["0018,ACME,01"]}, "odd group"),
        ({"trust_pixels": ["ultrasound"]}, "trust_pixels"),
        ({"retain_uid": True}, "retain_uids"),
    ],
)
def test_wrong_settings_are_explained(dicom, message):
    with pytest.raises(WrongCall, match=message):
        load_settings({"dicom": dicom})


def test_other_formats_do_without_pydicom():
    script = (
        "import sys; from medveil.transforms.formats.registry import find_format;"
        "print(find_format('a.txt', b'A note.').name != 'dicom', 'pydicom' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["True", "False"]
