"""lhotse's manifests: of cuts, or of recordings with their supervisions in a file beside them."""

import gzip
import shlex
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from hsm.errors import HsmError
from hsm.io.tables import nfc

type Channels = int | list[int]


class Stretch(NamedTuple):
    place: str  # for messages
    key: str
    recording: str
    source: str  # as in wav.scp
    speaker: str
    start: float
    end: float | None


class _Source(msgspec.Struct):
    type: str
    channels: list[int]
    source: str


class _Recording(msgspec.Struct):
    id: str
    sources: list[_Source]
    duration: float
    transforms: list[dict[str, Any]] | None = None


class _Supervision(msgspec.Struct):
    id: str
    recording_id: str
    start: float
    duration: float
    channel: Channels = 0
    speaker: str | int | None = None


class _Cut(msgspec.Struct):
    id: str
    start: float
    duration: float
    recording: _Recording
    channel: Channels | None = None
    supervisions: list[_Supervision] = []


def read_manifest(path: Path) -> Iterator[Stretch]:
    """Each supervision is an utterance, and so is a cut that has none."""
    cuts = list(_cuts(path))
    if not cuts:
        raise HsmError(f"{path}: lists no utterances")
    uses = Counter(one.id for _, cut in cuts for one in cut.supervisions)
    for place, cut in cuts:
        whole = _Supervision(cut.id, cut.recording.id, 0, cut.duration)
        for one in cut.supervisions or [whole]:
            name, source = _audio(
                cut.recording, cut.channel if one is whole else one.channel, place
            )
            start = round(cut.start + max(one.start, 0), 6)
            end = round(cut.start + min(one.start + one.duration, cut.duration), 6)
            if not 0 <= start < end:
                raise HsmError(f'{place}: "{one.id}" has no time within its recording or cut')
            key = _id(one.id if uses[one.id] < 2 else f"{cut.id}-{one.id}")
            speaker = name if one.speaker in (None, "") else _id(str(one.speaker))
            is_all = not start and end > cut.recording.duration - 1e-3
            yield Stretch(place, key, name, source, speaker, start, None if is_all else end)


def manifest_in(folder: Path) -> Path | None:
    """The one that a folder of lhotse's stands for."""
    for kind in ("cuts", "recordings"):
        if found := sorted([*folder.glob(f"*{kind}*.jsonl"), *folder.glob(f"*{kind}*.jsonl.gz")]):
            if len(found) > 1:
                raise HsmError(f"{folder}: holds several manifests; name one, such as {found[0]}")
            return found[0]
    return None


def _cuts(path: Path) -> Iterator[tuple[str, _Cut]]:
    records = _records(path)
    supervisions: Path | None
    if records and "recording_id" in records[0][1]:
        recordings = path.with_name(path.name.replace("supervisions", "recordings"))
        if recordings == path or not recordings.is_file():
            raise HsmError(
                f"{path}: holds supervisions, but no manifest of recordings is beside it"
            )
        records, supervisions = _records(recordings), path
    elif records and "sources" in records[0][1]:
        supervisions = path.with_name(path.name.replace("recordings", "supervisions"))
        supervisions = supervisions if supervisions != path and supervisions.is_file() else None
    else:
        yield from ((place, _typed(record, _Cut, place)) for place, record in records)
        return
    cuts = {}
    for place, record in records:
        one = _typed(record, _Recording, place)
        cuts[one.id] = place, _Cut(one.id, 0, one.duration, one)
    for place, record in _records(supervisions) if supervisions else ():
        part = _typed(record, _Supervision, place)
        if part.recording_id not in cuts:
            raise HsmError(f'{place}: the recording "{part.recording_id}" is not in its manifest')
        cuts[part.recording_id][1].supervisions.append(part)
    yield from (one for one in cuts.values() if one[1].supervisions or not supervisions)


def _records(path: Path) -> list[tuple[str, dict[str, Any]]]:
    try:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        text = data.decode("utf-8-sig")
        if ".jsonl" in path.suffixes:
            records = msgspec.json.Decoder(dict[str, Any]).decode_lines(text)
        else:
            records = msgspec.json.decode(text, type=list[dict[str, Any]])
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise HsmError(f"{path}: is not a whole lhotse manifest ({error})") from None
    return [(f"{path}:{number}", record) for number, record in enumerate(records, 1)]


def _typed[T](record: dict[str, Any], kind: type[T], place: str) -> T:
    try:
        return msgspec.convert(record, kind)
    except msgspec.ValidationError as error:
        raise HsmError(
            f"{place}: is no recording, supervision, or plain cut with its recording ({error})"
        ) from None


def _audio(recording: _Recording, channel: Channels | None, place: str) -> tuple[str, str]:
    """Its id and its entry for wav.scp. One channel of several is a recording of its own."""
    every = {one for source in recording.sources for one in source.channels}
    wanted = every if channel is None else {channel} if isinstance(channel, int) else set(channel)
    source = next((one for one in recording.sources if wanted <= set(one.channels)), None)
    changed = any(one.get("name") != "Resample" for one in recording.transforms or ())
    if not source or changed or source.type not in ("file", "command"):
        raise HsmError(
            f'{place}: the audio of "{recording.id}" is not simply one file or command; '
            "write it out with lhotse's save_audios"
        )
    name, entry = _id(recording.id), source.source + " |" * (source.type == "command")
    if len(wanted) > 1 or wanted == every:
        return name, entry
    if len(source.channels) > 1:
        given = (
            f"{entry} ffmpeg -i -"
            if source.type == "command"
            else f"ffmpeg -nostdin -i {shlex.quote(str(Path(entry).absolute()))}"
        )
        entry = f"{given} -v error -af 'pan=mono|c0=c{source.channels.index(*wanted)}' -f wav - |"
    return f"{name}-{min(wanted)}", entry


def _id(text: str) -> str:
    return "_".join(nfc(text).split())
