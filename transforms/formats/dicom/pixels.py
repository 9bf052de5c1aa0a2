"""What the header tells about pixels that are not looked at: whether they may show text, or a face."""

import re
import struct
from collections.abc import Iterator

from pydicom.uid import UID_dictionary

from medveil.schemas.settings import Settings
from medveil.transforms.formats.dicom.charsets import charset_for
from medveil.transforms.formats.dicom.elements import Dataset, File
from medveil.transforms.formats.dicom.signature import UNDEFINED


def _classes(endings: str) -> frozenset[str]:
    return frozenset(f"1.2.840.10008.5.1.4.1.1.{ending}" for ending in endings.split())


_CT_AND_MR = _classes("2 2.1 2.2 4 4.1 4.4")
# Computed from measurements, with no screen on the way: PET, NM, maps, segmentations, doses and 3D X-ray.
_COMPUTED = _CT_AND_MR | _classes("128 128.1 130 20 30 66.4 66.7 481.2 13.1.1 13.1.2 13.1.3")
# Projection X-rays and RT images, which some devices label.
_PROJECTED = _classes("1 1.1 1.1.1 1.2 1.2.1 1.3 1.3.1 12.1 12.1.1 12.2 12.2.1 481.1")
_VOICE = _classes("9.4.1 9.4.2")
_SCREEN_MODALITIES = frozenset({"US", "IVUS", "OT", "SC", "DOC", "XC", "ES"})
_SCREEN = re.compile(
    r"(?i)screen[ _-]?(?:save|shot|cap)|snapshot|dose[ _-]?(?:report|info|record|summary|sheet|page)|patient protocol"
    r"|exam summary|SOM\d PROT|\bscanned|剂量报告|剂量信息|截图|截屏"
)
_HEAD = re.compile(
    r"(?i)(?<![a-z])(?:(?<!femoral )(?<!humeral )(?<!radial )head(?![ _]first)|brain|skull|crani|cerebr|face(?!t)"
    r"|facial"
    r"|sinus|orbit|neck|maxill|mandib|jaw|pituitary|sella|tmj|iac\b|temporal bone|nasophar|neuro|mprage|whole ?body)"
    r"|(?<![骨胰乳探])头|颅|脑|颌|面部|鼻|眼眶|垂体|颞骨|颈部|全身"
)
_DESCRIPTIONS = ("BodyPartExamined", "StudyDescription", "SeriesDescription", "ProtocolName", "ReceiveCoilName")
_JPEG_COMMENTS = (0xFE, 0x64)  # of JPEG and of JPEG 2000
_JPEG_METADATA = (0xE1, 0xED)  # Exif or XMP, and IPTC


def why_held(file: File, settings: Settings) -> str | None:
    dataset, modality = file.dataset, file.dataset.code("Modality")
    if file.sop_class in _VOICE:
        return "it holds a sound recording, which cannot be checked; leave it out"
    if dataset.find("PixelDataProviderURL"):
        return "its pixels lie on a server, where they cannot be checked; export it with its pixels"
    if not file.pixels:
        return None
    burned_in = dataset.code("BurnedInAnnotation").upper()
    if burned_in == "YES":
        return "it says that text is burned into its pixels; black that out, or leave it out"
    if _has_embedded_overlay(file):
        return "an overlay lies in the spare bits of its pixels, and may show text; export it without overlays"
    if any(marker in _JPEG_METADATA for marker, _ in _segments(file)):
        return "its compressed pixels carry a camera's metadata; export it uncompressed"
    if modality in settings.dicom.trust_pixels:
        return None
    is_plain = file.sop_class in _COMPUTED or (file.sop_class in _PROJECTED and burned_in == "NO")
    is_rendered = dataset.code("PhotometricInterpretation").startswith(("RGB", "YBR")) and burned_in != "NO"
    is_screen = modality in _SCREEN_MODALITIES or _SCREEN.search(_texts(dataset, "ImageType", "SeriesDescription"))
    if is_plain and not (is_rendered or is_screen):
        return None
    return (
        "images of its kind may show text in their pixels, which are not read; "
        "if you know that these show none, list their modality in trust_pixels under [dicom]"
    )


def shows_head(file: File) -> bool:
    dataset = file.dataset
    if not file.pixels or not (file.sop_class in _CT_AND_MR or dataset.code("Modality") in ("CT", "MR")):
        return False
    if declared := dataset.code("RecognizableVisualFeatures"):
        return declared != "NO"
    groups = dataset.items_of("SharedFunctionalGroupsSequence")
    holders = [dataset, *(anatomy for group in groups for anatomy in group.items_of("FrameAnatomySequence"))]
    regions = [region.code("CodeMeaning") for holder in holders for region in holder.items_of("AnatomicRegionSequence")]
    return bool(_HEAD.search("\n".join([_texts(dataset, *_DESCRIPTIONS), *regions])))


def comments(file: File) -> list[str]:
    """Return the comments in the first compressed frame."""
    charset = charset_for(b"", None)
    decoded = (
        charset.decode(content.strip(b"\0\1")) for marker, content in _segments(file) if marker in _JPEG_COMMENTS
    )
    return [comment.text for comment in decoded if comment and comment.text]


def lacks_pixels(file: File) -> bool:
    """A file that is cut between two elements shows it only so, and looks just like a header that was saved alone."""
    is_image = "Image Storage" in UID_dictionary.get(file.sop_class, ("",))[0]
    return is_image and not file.pixels


def _texts(dataset: Dataset, *keywords: str) -> str:
    charset = charset_for(dataset.code("SpecificCharacterSet").encode("latin-1"), None)
    decoded = (charset.decode(element.value) for element in map(dataset.find, keywords) if element)
    return "\n".join(one.text for one in decoded if one)


def _has_embedded_overlay(file: File) -> bool:
    for group in range(0x60000000, 0x60200000, 0x20000):
        bits = file.dataset.get(group | 0x0100)
        if bits and group | 0x3000 not in file.dataset and max(bits.value, default=0) > 1:
            return True
    return False


def _segments(file: File) -> Iterator[tuple[int, bytes]]:
    """Yield the marker segments that come before the first frame's image data."""
    if not file.pixels or file.pixels.length != UNDEFINED or len(data := file.pixels.data) < 16:
        return
    at = 16 + struct.unpack_from("<L", data, 4)[0]  # past the offset table, and the fragment's header
    if data[at : at + 2] not in (b"\xff\xd8", b"\xff\x4f"):
        return
    at += 2
    while at + 4 <= len(data) and data[at] == 0xFF and data[at + 1] not in (0xDA, 0x90):
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4])
        yield data[at + 1], data[at + 4 : end]
        at = end
