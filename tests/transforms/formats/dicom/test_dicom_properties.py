"""Seeded random files, the checks that guard the writer, and what other tools make of the results."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pydicom
import pytest
from dicom_files import NO_TAGGER, image, item, load, saved
from pydicom import uid
from support import context_for, read_document, run

from medveil.schemas.errors import Held, Unreadable
from medveil.schemas.findings import ColumnFindings
from medveil.schemas.segments import Edit
from medveil.transforms.deliver.checks import check_residue, check_structure
from medveil.transforms.dictionary.matcher import Matcher
from medveil.transforms.formats.dicom import validity
from medveil.transforms.formats.dicom.signature import is_dicom

SYNTAXES = [
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.DeflatedExplicitVRLittleEndian,
]
SECRETS = {
    "PersonName": "Brennecke^Odalys",
    "PatientAddress": "Brennecke",
    "CodeMeaning": "of BRENNECKE",
    "Date": "19610317",
}
MEASURES = {"SliceThickness": "1.25", "EchoNumbers": "3", "DiffusionBValue": 1000.0, "FrameLaterality": "L"}
SAMPLES = """CT_small MR_small_implicit MR_small_bigendian MR_small_RLE 693_J2KI examples_overlay liver_1frame rtdose
    rtplan rtstruct test-SR reportsi waveform_ecg""".split()  # noqa: SIM905


def random_item(rng, depth):
    dataset = item(**dict(rng.sample([*SECRETS.items(), *MEASURES.items()], rng.randrange(6))))
    dataset.is_undefined_length_sequence_item = rng.random() < 0.5
    if rng.random() < 0.3:
        dataset.private_block(0x0033, "ACME", create=True).add_new(1, "LO", "Brennecke")
    if depth:
        dataset.ContentSequence = [random_item(rng, depth - 1) for _ in range(rng.randrange(3))]
        dataset["ContentSequence"].is_undefined_length = rng.random() < 0.5
    return dataset


def random_file(seed):
    rng = random.Random(seed)
    return saved(image(rng.choice(SYNTAXES), ContentSequence=[random_item(rng, 4)], PixelData=rng.randbytes(32)))


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    bundled = Path(pydicom.__file__).parent / "data" / "test_files"
    files = {f"r{seed}": random_file(seed) for seed in range(40)}
    files |= {f"s{number}": (bundled / f"{name}.dcm").read_bytes() for number, name in enumerate(SAMPLES)}
    return run(tmp_path_factory.mktemp("random"), files, config=NO_TAGGER)


def test_secrets_go_and_measurements_stay(done):
    for seed in range(40):
        before, after = load(random_file(seed)), load(done.bytes(f"r{seed}"))
        assert not any(re.search("(?i)brennecke|19610317", str(element.value)) for element in after.iterall())
        measured = [
            [(element.tag, element.value) for element in dataset.iterall() if element.keyword in MEASURES]
            for dataset in (before, after)
        ]
        assert measured[0] == measured[1] and before.PixelData == after.PixelData


@pytest.mark.skipif(not shutil.which("dcmdump"), reason="needs dcmtk")
def test_dcmtk_reads_every_result(done):
    dump = subprocess.run(["dcmdump", *sorted(done.output.iterdir())], capture_output=True)
    assert done.report.fully_reconciled and (dump.returncode, dump.stderr) == (0, b"")


@pytest.mark.skipif(not shutil.which("dciodvfy"), reason="needs dicom3tools")
@pytest.mark.parametrize("number", range(len(SAMPLES)), ids=SAMPLES)
def test_no_file_becomes_less_conformant(done, number):
    def errors(folder):
        lines = subprocess.run(["dciodvfy", folder / f"s{number}"], capture_output=True).stderr.splitlines()
        return {re.sub(rb"[\d.]+", b"", line) for line in lines if b"Error" in line}

    assert errors(done.output) <= errors(done.output.parent / "in")


@pytest.mark.parametrize("seed", range(6))
def test_a_cut_is_always_noticed(seed):
    content = random_file(seed)
    for end in range(140, len(content) - 1, 3):  # the last byte may only pad deflated data
        document = read_document("a", content[:end])
        assert isinstance(document.stop, Unreadable) or document.hints["no_pixels"]


def test_damage_ends_in_a_refusal_or_a_readable_file():
    rng = random.Random(1)
    for content in [bytearray(random_file(seed)) for seed in range(8)] * 25:
        damaged = content.copy()
        damaged[rng.randrange(134, len(content))] = rng.randrange(256)
        document = read_document("a.dcm", bytes(damaged))
        if not document.stop:
            after = read_document("a.dcm", document.write([{} for _ in document.columns]).content)
            assert not after.stop and not after.leftovers


def test_other_bytes_are_not_taken_for_dicom():
    rng = random.Random(2)
    others = [b"", bytes(500), b"x" * 128 + b"DICM is the mark", "姓名：顾".encode("utf-16-be") * 40]
    assert not any(map(is_dicom, others + [b"\x08\0" + rng.randbytes(300) for _ in range(500)]))


def test_edits_never_outgrow_the_vr():
    rng = random.Random(3)
    for _ in range(300):
        old = "".join(rng.choices("AB 胸", k=rng.randrange(2, 17)))
        edits = [Edit(at, at + 1, "化名-0123456789") for at in sorted(rng.sample(range(len(old)), 2))]
        new = validity.edit_within_length(old, edits, "SH", lambda text: len(text.encode()))
        assert len(new) <= 16 and (len(new.encode()) <= 16 or len(old.encode()) > 16)


@pytest.mark.parametrize("change", [{"PixelData": bytes(32)}, {"SliceThickness": "2"}, {"ImageComments": "new"}])
def test_the_structure_check_sees_a_changed_pixel_number_or_tag(change):
    before = read_document("a", saved(image(SliceThickness="1")))
    check_structure(before, read_document("a", saved(image(SliceThickness="1", PatientID="other"))))
    with pytest.raises(Held, match="structure"):
        check_structure(before, read_document("a", saved(image(**{"SliceThickness": "1"} | change))))


def test_the_residue_check_sees_what_a_writer_left():
    content, matcher = saved(image(PatientAddress="Elm Road 4")), Matcher([], context_for("a").settings)
    before = read_document("a", content)
    findings, no_edits = [ColumnFindings() for _ in before.columns], [{} for _ in before.columns]
    edits = [{0: [Edit(0, 8, "other")]} if column.values[0] == "P7731905" else {} for column in before.columns]
    unedited = read_document("a", saved(image()))
    check_residue(before, findings, no_edits, unedited, matcher)
    for wanted, after in ((no_edits, read_document("a", content)), (edits, unedited)):
        with pytest.raises(Held, match="residue"):
            check_residue(before, findings, wanted, after, matcher)
