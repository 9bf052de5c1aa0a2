"""Invented DICOM files. pydicom writes and reads them, so that the tests do not rely on medveil's own parser."""

import io
import itertools

import pydicom
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian

ROOT = "1.2.826.0.1.3680043.9.7741"
NO_TAGGER = {"tagger": {"model": "off"}}
_numbers = itertools.count(1)


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return dataset


def code(value, scheme, meaning):
    return [item(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning)]


def instance(syntax=ExplicitVRLittleEndian, **attributes):
    dataset = item(
        SOPClassUID=CTImageStorage,
        SOPInstanceUID=f"{ROOT}.3.{next(_numbers)}",
        StudyInstanceUID=f"{ROOT}.1",
        SeriesInstanceUID=f"{ROOT}.2",
        Modality="CT",
        PatientName="Brennecke^Odalys",
        PatientID="P7731905",
        StudyID="S1",
        StudyDate="20240318",
        StudyTime="093000",
        SeriesNumber=1,
        InstanceNumber=1,
    )
    dataset.update(attributes)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def image(syntax=ExplicitVRLittleEndian, **attributes):
    pixels = {
        "Rows": 4,
        "Columns": 4,
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 0,
        "PixelData": bytes(range(32)),
    }
    return instance(syntax, **pixels | attributes)


def saved(dataset):
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def load(content):
    return pydicom.dcmread(io.BytesIO(content))
