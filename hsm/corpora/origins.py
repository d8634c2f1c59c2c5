"""Where a corpus is published, and how a copy of it gets onto this machine."""

import http.client
import io
import os
import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from hsm.errors import HsmError

_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Repository:
    url: str
    branch: str | None = None

    @property
    def name(self) -> str:
        return PurePosixPath(self.url).name

    def find_in(self, folder: Path, cache: Path) -> Path | None:
        return folder / self.name if (folder / self.name).is_dir() else None

    def download(self, cache: Path) -> Path:
        return _once(cache / self.name, self._clone)

    def _clone(self, folder: Path) -> None:
        branch = ["--branch", self.branch] if self.branch else []
        done = subprocess.run(
            ["git", "clone", "--quiet", "--depth", "1", *branch, "--", self.url, str(folder)],
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise _unobtainable(self.url, " ".join(done.stderr.split()))


@dataclass(frozen=True)
class Archive:
    """A tar, zip or .deb file."""

    url: str

    @property
    def name(self) -> str:
        return PurePosixPath(self.url).name

    def find_in(self, folder: Path, cache: Path) -> Path | None:
        """Unpacked, in a folder named as the file is without its suffix, or still packed."""
        if (folder / self._stem).is_dir():
            return folder / self._stem
        if not (folder / self.name).is_file():
            return None
        shutil.rmtree(cache / self._stem, ignore_errors=True)  # the file may have changed
        return self._unpacked(cache, lambda place: _unpack(folder / self.name, place))

    def download(self, cache: Path) -> Path:
        return self._unpacked(cache, self._fetch)

    @property
    def _stem(self) -> str:
        return PurePosixPath(self.name).stem.removesuffix(".tar")

    def _unpacked(self, cache: Path, fill: Callable[[Path], None]) -> Path:
        folder = _once(cache / self._stem, fill)
        return folder / self._stem if (folder / self._stem).is_dir() else folder

    def _fetch(self, folder: Path) -> None:
        packed = folder.with_name(self.name)
        try:
            with (
                urllib.request.urlopen(self.url, timeout=_TIMEOUT_SECONDS) as response,
                packed.open("wb") as file,
            ):
                shutil.copyfileobj(response, file)
                if getattr(response, "length", 0):  # the bytes still due
                    raise ConnectionError("the connection closed early")
        except (OSError, http.client.HTTPException) as error:
            raise _unobtainable(self.url, str(error)) from None
        _unpack(packed, folder)


Origin = Repository | Archive


def github(name: str, branch: str | None = None) -> Repository:
    return Repository(f"https://github.com/{name}", branch)


def debian(source: str, package: str, version: str) -> Archive:
    pool = f"https://deb.debian.org/debian/pool/main/{source[0]}/{source}"
    return Archive(f"{pool}/{package}_{version}_all.deb")


def openslr(number: int, name: str) -> Archive:
    return Archive(f"https://www.openslr.org/resources/{number}/{name}")


def obtain(origins: Sequence[Origin], local_copy: Path | None, cache: Path) -> list[Path]:
    """A folder for each origin. A local copy holds each by name, or is itself the only one."""
    if local_copy is None:
        return [origin.download(cache) for origin in origins]
    found = [origin.find_in(local_copy, cache) for origin in origins]
    if len(origins) > 1 and None in found:
        raise HsmError(f"{local_copy}: has no {origins[found.index(None)].name}")
    return [folder or local_copy for folder in found] or [local_copy]


def _unobtainable(url: str, cause: str) -> HsmError:
    return HsmError(f"{url}: cannot download ({cause}); give a local copy with --from")


def _once(folder: Path, fill: Callable[[Path], None]) -> Path:
    """The folder appears only when complete, so one that exists can be used again."""
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            partial = Path(scratch, "partial")
            partial.mkdir()
            fill(partial)
            partial.rename(folder)
    return folder


def _unpack(path: Path, folder: Path) -> None:
    try:
        if path.suffix == ".zip":
            shutil.unpack_archive(path, folder)
            return
        with path.open("rb") as file:
            if path.suffix == ".deb":
                _seek_payload(file)
            with tarfile.open(fileobj=file, mode="r|*") as tar:
                tar.extractall(folder, filter=_plain_files)
    except tarfile.TarError, zipfile.BadZipFile, shutil.ReadError, EOFError, ValueError:
        raise HsmError(f"{path}: is cut short or corrupt; download it again") from None


def _plain_files(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
    return tarfile.data_filter(member, folder) if member.isfile() else None


def _seek_payload(deb: io.BufferedReader) -> None:
    """A .deb is an ar archive: 8 bytes, then members with 60-byte headers, padded to even sizes."""
    deb.seek(8)
    while not (header := deb.read(60)).startswith(b"data.tar"):
        size = int(header[48:58])
        deb.seek(size + size % 2, os.SEEK_CUR)
