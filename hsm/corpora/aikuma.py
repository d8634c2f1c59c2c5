"""Prompts read into the LIG-Aikuma app, as the AMMI 2020 speech course published them."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from hsm.corpora.layout import find_all, read_lines
from hsm.corpora.prompts import Prompt


def read_raw_text(path: Path) -> dict[str, str]:
    """Lines are `recording:text`."""
    return {key: text for key, _, text in (line.partition(":") for line in read_lines(path))}


def read_linked_text(folder: Path) -> dict[str, str]:
    """Follow the app's linker files, whose lines are `prompts.txt (line 3) ; recording.wav`."""
    sessions = {path.name: read_lines(path) for path in find_all(folder, "*.txt")}
    texts = {}
    for linker in find_all(folder, "*/*_linker.txt"):
        links = re.findall(r"([^/]+) \(line (\d+)\) ; .*/(.+)\.wav", "\n".join(read_lines(linker)))
        for session, number, key in links:
            lines = sessions.get(session, [])  # not every session's prompts were published
            if int(number) <= len(lines):
                texts[key] = lines[int(number) - 1].partition("##")[0]
    return texts


def read_prompts(folder: Path, texts: Mapping[str, str], speaker: str) -> Iterator[Prompt]:
    """`folder` holds the recordings, one level down."""
    recordings = {wav.stem: wav for wav in find_all(folder, "*/*.wav")}
    for key, text in texts.items():
        yield Prompt(key, speaker, recordings.get(key, folder / f"{key}.wav"), text)
