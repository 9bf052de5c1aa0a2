"""The archives that medveil opens. Their names decide, as workbooks and letters are zips too."""

from medveil.schemas.errors import Unreadable
from medveil.transforms.archives.base import Archive
from medveil.transforms.archives.gzip_file import Gzip
from medveil.transforms.archives.zip_file import Zip

ARCHIVES: dict[str, Archive] = {archive.name: archive for archive in (Zip(), Gzip())}
UNOPENED_SUFFIXES = (".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz", ".zst")


def find_archive(name: str) -> Archive | None:
    """Return None for what is no archive, and refuse one that cannot be opened."""
    name = name.lower()
    for suffix in UNOPENED_SUFFIXES:
        if name.endswith((suffix, suffix + ".gz")):
            raise Unreadable(f"medveil does not open {suffix} archives; unpack it into the input, or pack it as a zip")
    return next((archive for archive in ARCHIVES.values() if name.endswith(archive.suffixes)), None)
