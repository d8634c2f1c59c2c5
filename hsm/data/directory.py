"""Kaldi data directories: wav.scp, and optionally segments, utt2spk, text and lexicon.txt."""

import os
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hsm.data.lexicon import Lexicon, read_lexicon, write_lexicon
from hsm.errors import HsmError, and_more
from hsm.io.atomic import write_text
from hsm.io.streams import NO_AUDIO, is_file_name
from hsm.io.tables import Row, read_rows, read_table, write_table
lazy from hsm.data.lhotse import read_manifest


def is_manifest(path: Path) -> bool:
    return path.name.endswith((".jsonl", ".jsonl.gz", ".json", ".json.gz")) and path.is_file()


@dataclass(frozen=True, slots=True)
class Utterance:
    recording: str
    speaker: str
    start: float = 0.0  # seconds into the recording
    end: float | None = None  # None: to its end
    words: tuple[str, ...] | None = None


@dataclass(frozen=True)
class DataDirectory:
    recordings: dict[str, str]  # id -> absolute path, or `command |`
    utterances: dict[str, Utterance]  # sorted by id
    lexicon: Lexicon | None = None

    @classmethod
    def load(
        cls,
        folder: Path,
        *,
        transcribed: bool = False,
        oov_list: Path | None = None,
        check_audio: bool = True,
    ) -> DataDirectory:
        """Read and cross-check. text and lexicon.txt are opened only if `transcribed`."""
        if is_manifest(folder) and not transcribed:
            return cls._of_manifest(folder)
        # Features can stand in for the audio.
        silent = (folder / "feats.scp").is_file() and not (folder / "wav.scp").exists()
        for name in [
            "feats.scp" if silent else "wav.scp",
            *(["text", "lexicon.txt"] if transcribed else []),
        ]:
            if not (folder / name).is_file():
                cause = f"has no {name}" if folder.is_dir() else "no such directory"
                raise HsmError(f"{folder}: {cause}")
        wav_scp = _without_audio(folder) if silent else read_table(folder / "wav.scp")
        recordings = {
            key: _audio_source(row) if check_audio else row.rest for key, row in wav_scp.items()
        }

        listing, listed = folder / ("feats.scp" if silent else "wav.scp"), wav_scp
        spans: dict[str, tuple[str, float, float | None]] = {key: (key, 0, None) for key in wav_scp}
        if (folder / "segments").exists():
            listing, listed = folder / "segments", read_table(folder / "segments")
            spans = {key: _span(row, wav_scp) for key, row in listed.items()}
        if not spans:
            raise HsmError(f"{listing}: lists no utterances")

        # Kaldi's convention for unknown speakers: each recording is one.
        speakers = {key: span[0] for key, span in spans.items()}
        if (folder / "utt2spk").exists():
            for key, row in _matching_table(folder / "utt2spk", listed, listing).items():
                if len(row.fields) != 1:
                    raise HsmError(f"{row.place}: expected `utterance speaker`")
                speakers[key] = row.fields[0]

        lexicon, words = None, {}
        if transcribed:
            lexicon = read_lexicon(folder / "lexicon.txt")
            text = _matching_table(folder / "text", listed, listing)
            check_words(text, lexicon, oov_list)
            words = {key: tuple(row.fields) for key, row in text.items()}
        utterances = {
            key: Utterance(recording, speakers[key], start, end, words.get(key))
            for key, (recording, start, end) in sorted(spans.items())
        }
        return cls(recordings, utterances, lexicon)

    @classmethod
    def _of_manifest(cls, path: Path) -> DataDirectory:
        recordings, utterances = {}, {}
        for one in read_manifest(path):
            if one.recording not in recordings:
                recordings[one.recording] = _audio_source(Row(one.place, one.recording, one.source))
            if one.key in utterances:
                raise HsmError(f'{one.place}: the id "{one.key}" is used twice; ids must differ')
            utterances[one.key] = Utterance(one.recording, one.speaker, one.start, one.end)
        return cls(recordings, dict(sorted(utterances.items())))

    def save(self, folder: Path) -> None:
        """Write every table that has content, and remove those of an earlier save that lack it."""
        utterances = self.utterances.items()
        by_speaker: dict[str, list[str]] = {}
        for key, utterance in sorted(utterances):
            by_speaker.setdefault(utterance.speaker, []).append(key)
        whole = len(self.recordings) == len(utterances) and all(
            (one.recording, one.start, one.end) == (key, 0, None) for key, one in utterances
        )
        segments = {key: f"{u.recording} {u.start} {u.end or -1}" for key, u in utterances}
        tables = {
            "segments": {} if whole else segments,
            "utt2spk": {key: one.speaker for key, one in utterances},
            "spk2utt": {speaker: " ".join(keys) for speaker, keys in by_speaker.items()},
            "text": {key: " ".join(one.words) for key, one in utterances if one.words is not None},
            "wav.scp": self.recordings,
        }
        if self.lexicon:
            write_lexicon(folder / "lexicon.txt", self.lexicon)
        for name, table in tables.items():
            if table:
                write_table(folder / name, table)
            elif name != "text":  # which may be the user's, and is read only beside a lexicon
                (folder / name).unlink(missing_ok=True)


def check_words(text: Mapping[str, Row], lexicon: Lexicon, oov_list: Path | None = None) -> None:
    """Every word must be in the lexicon. The missing ones go to `oov_list`, or in the message."""
    missing: dict[str, str] = {}
    for row in text.values():
        for word in row.fields:
            if word not in lexicon:
                missing.setdefault(word, row.place)
    if not missing:
        return
    first, *others = missing
    if oov_list:
        write_text(oov_list, "".join(f"{word}\n" for word in sorted(missing)))
    where = f"; see {oov_list}" if oov_list else ": " + " ".join(others[:20])
    tail = f" (and {len(others)} more words{where})" if others else ""
    raise HsmError(f'{missing[first]}: "{first}" is not in lexicon.txt{tail}')


def _without_audio(folder: Path) -> dict[str, Row]:
    rows = read_table(folder / "feats.scp").values()
    if (folder / "segments").exists():
        rows = {
            row.key: row._replace(key="".join(row.fields[:1]))
            for row in read_rows(folder / "segments")
        }.values()
    return {row.key: row._replace(rest=NO_AUDIO) for row in rows}


def _audio_source(row: Row) -> str:
    if not row.rest or row.rest == "-":
        raise HsmError(f"{row.place}: expected `recording path` or `recording command |`")
    if not is_file_name(row.rest):
        return row.rest
    # Paths get typed as for a shell, and a file system and an editor may spell an accent apart.
    quoted = row.rest[0] == row.rest[-1] in "\"'"
    typed = os.path.expanduser(row.rest[1:-1] if quoted else row.rest)  # noqa: PTH111
    for name in (row.rest, typed, *(unicodedata.normalize(form, typed) for form in ("NFC", "NFD"))):
        if Path(name).is_file():
            return str(Path(name).absolute())
    hint = "" if Path(row.rest).is_absolute() else f" (relative paths start at {Path.cwd()})"
    raise HsmError(f'{row.place}: no such file "{row.rest}"{hint}')


def _span(row: Row, wav_scp: Mapping[str, Row]) -> tuple[str, float, float | None]:
    fields = row.fields
    if len(fields) != 3:
        raise HsmError(f"{row.place}: expected `utterance recording start end`")
    recording, start, end = fields[0], row.number(fields[1]), row.number(fields[2])
    if recording not in wav_scp:
        raise HsmError(f'{row.place}: recording "{recording}" is not in wav.scp')
    if start < 0 or (end <= start and end != -1):
        raise HsmError(f"{row.place}: times must be 0 <= start < end, or end -1 for the rest")
    return recording, start, None if end == -1 else end


def _matching_table(path: Path, listed: Mapping[str, Row], listing: Path) -> dict[str, Row]:
    table = read_table(path)
    for rows, others, other_path in ((table, listed, listing), (listed, table, path)):
        if strays := [row for key, row in rows.items() if key not in others]:
            first = strays[0]
            raise HsmError(f'{first.place}: "{first.key}" is not in {other_path}{and_more(strays)}')
    return table
