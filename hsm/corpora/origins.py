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
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from hsm.errors import HsmError

_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Repository:
    """A git repository. A local copy is a checkout, or a folder that holds one by its name."""

    url: str
    branch: str | None = None

    def obtain(self, local_copy: Path | None, cache: Path) -> Path:
        name = PurePosixPath(self.url).name
        if local_copy:
            return local_copy / name if (local_copy / name).is_dir() else local_copy
        return _once(cache / name, self._clone)

    def _clone(self, folder: Path) -> None:
        branch = ["--branch", self.branch] if self.branch else []
        done = subprocess.run(
            ["git", "clone", "--quiet", "--depth", "1", *branch, "--", self.url, str(folder)],
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise _unobtainable(self.url, done.stderr.strip())


@dataclass(frozen=True)
class Archive:
    """A tar, zip or .deb file. A local copy is a folder that holds it, packed or unpacked."""

    url: str

    def obtain(self, local_copy: Path | None, cache: Path) -> Path:
        name = PurePosixPath(self.url).name
        if not local_copy:
            return _once(cache / name, self._download)
        if (local_copy / name).is_file():
            shutil.rmtree(cache / name, ignore_errors=True)  # the local file may have changed
            return _once(cache / name, lambda folder: _unpack(local_copy / name, folder))
        return local_copy / name if (local_copy / name).is_dir() else local_copy

    def _download(self, folder: Path) -> None:
        packed = folder.with_name("packed" + PurePosixPath(self.url).suffix)
        try:
            with (
                urllib.request.urlopen(self.url, timeout=_TIMEOUT_SECONDS) as response,
                packed.open("wb") as file,
            ):
                shutil.copyfileobj(response, file)
        except (OSError, http.client.HTTPException) as error:
            raise _unobtainable(self.url, str(error)) from None
        _unpack(packed, folder)


Origin = Repository | Archive


def github(name: str, branch: str | None = None) -> Repository:
    return Repository(f"https://github.com/{name}", branch)


def debian(source: str, package: str, version: str) -> Archive:
    pool = f"https://deb.debian.org/debian/pool/main/{source[0]}/{source}"
    return Archive(f"{pool}/{package}_{version}_all.deb")


def _unobtainable(url: str, cause: str) -> HsmError:
    return HsmError(f"{url}: cannot download ({cause}); give a local copy with --from")


def _once(folder: Path, fill: Callable[[Path], None]) -> Path:
    """The folder appears only when complete, so one that exists can be used again."""
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            partial = Path(scratch, "partial")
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
    except (tarfile.TarError, zipfile.BadZipFile, shutil.ReadError, EOFError, ValueError):
        raise HsmError(f"{path}: is cut short or corrupt; download it again") from None


def _plain_files(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
    return tarfile.data_filter(member, folder) if member.isfile() else None


def _seek_payload(deb: io.BufferedReader) -> None:
    """A .deb is an ar archive: 8 bytes, then members with 60-byte headers, padded to even sizes."""
    deb.seek(8)
    while not (header := deb.read(60)).startswith(b"data.tar"):
        size = int(header[48:58])
        deb.seek(size + size % 2, os.SEEK_CUR)
