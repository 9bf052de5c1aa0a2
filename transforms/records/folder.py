"""The layout of a records folder, and its key and manifest."""

import contextlib
import json
import secrets
from collections.abc import Iterator
from datetime import date

import filelock

from medveil.schemas.errors import RunFailed, WrongCall
from medveil.schemas.kinds import Language
from medveil.schemas.records import FORMAT_VERSION, Manifest
from medveil.transforms import storage

_MANIFEST = "medveil-records.json"
_KEY_BYTES = 32


def is_records_folder(path: str) -> bool:
    return storage.exists(storage.join(path, _MANIFEST))


class RecordsFolder:
    def __init__(self, root: str) -> None:
        self.root = root

    def path(self, *names: str) -> str:
        return storage.join(self.root, *names)

    def scratch(self, run_id: str, *names: str) -> str:
        """A place for what a run needs only while it lasts."""
        return self.path("work", run_id, *names)

    def read(self, path: str) -> bytes:
        """Read a file that may hold originals."""
        return storage.read(path)

    def write(self, path: str, content: bytes, durable: bool = True) -> None:
        """Write a file that may hold originals."""
        storage.write_private(path, content, durable)

    def shards(self, area: str, prefix: str = "") -> list[str]:
        """List the files of the vault or the ledger, oldest run first."""
        return [
            self.path(area, run_id, name)
            for run_id in storage.names_in(self.path(area))
            for name in storage.names_in(self.path(area, run_id))
            if name.startswith(prefix) and name.endswith(".avro")
        ]

    def check(self) -> None:
        """Refuse a folder that is not ours, or that this release cannot open. Creates nothing."""
        if is_records_folder(self.root):
            self.manifest()
            self.key()
        elif any(name not in ("lock", "key") and name[0] != "." for name in storage.names_in(self.root)):
            raise WrongCall(f"{self.root} holds files but is not a records folder. Name another with --records.")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for one run. The system frees the lock when its process dies."""
        storage.make_private_folder(self.root)
        storage.restrict_folder(self.root)
        try:
            lock = filelock.FileLock(self.path("lock"), mode=0o600).acquire(timeout=0)
        except filelock.Timeout:
            raise RunFailed(f"Another run is using {self.root}. Start this one again when it has ended.") from None
        with lock:
            try:
                yield
            finally:
                storage.remove_folder(self.path("work"))  # a killed run's scratch goes too

    def initialize(self, today: date) -> bool:
        """Make the key and the manifest, unless they exist. Return whether the key is new."""
        if is_records_folder(self.root):
            return False
        is_new = not storage.exists(self.path("key"))
        if is_new:
            self.write(self.path("key"), secrets.token_hex(_KEY_BYTES).encode())
        self._save(Manifest(first_run=today))
        return is_new

    def key(self) -> bytes:
        with contextlib.suppress(FileNotFoundError, ValueError):
            key = bytes.fromhex(self.read(self.path("key")).decode())
            if len(key) == _KEY_BYTES:
                return key
        raise RunFailed(f"The key in {self.root} is missing or damaged. Put it back from a backup.")

    def manifest(self) -> Manifest:
        try:
            stored = json.loads(storage.read(self.path(_MANIFEST)))
            if stored["format_version"] > FORMAT_VERSION:
                raise WrongCall(
                    f"{self.root} has format version {stored['format_version']}, and this medveil reads up to "
                    f"version {FORMAT_VERSION}. Upgrade medveil."
                )
            return Manifest.model_validate(stored)
        except (ValueError, KeyError, TypeError):
            raise RunFailed(f"{self.path(_MANIFEST)} is damaged. Put it back from a backup.") from None

    def settle_language(self, proposal: Language) -> Language:
        """Return the language of the prefixes, which the first proposal fixes for good."""
        manifest = self.manifest()
        if manifest.language is None:
            self._save(manifest.model_copy(update={"language": proposal}))
        return manifest.language or proposal

    def _save(self, manifest: Manifest) -> None:
        storage.write_private(self.path(_MANIFEST), manifest.model_dump_json(indent=2).encode())
