"""The voice prompts of the Asterisk telephone exchange, as Debian packages them."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path

from hsm.corpora.layout import find, find_all
from hsm.corpora.origins import Archive, debian
from hsm.corpora.prompts import Prompt

_UNLIKE_ITS_TEXT = re.compile("^beep|^silence/|2tone|vm-mismatch")


def packages(language: str) -> tuple[Archive, Archive]:
    """The package with the text, and the one with the wide-band audio."""
    source = "asterisk-core-sounds"
    name = f"{source}-{language}"
    return debian(source, name, "1.6.1-1"), debian(source, f"{name}-g722", "1.6.1-1")


def read_prompts(texts: Path, sounds: Path, language: str) -> Iterator[Prompt]:
    """Lines are `name: text`. The list and the audio each have prompts that the other lacks."""
    listing = find(texts, f"usr/share/doc/*/core-sounds-{language}.txt.gz")
    lines = gzip.decompress(listing.read_bytes()).decode("utf-8-sig").splitlines()
    said = {name: text for name, _, text in (line.partition(":") for line in lines)}
    voice = find(sounds, f"usr/share/asterisk/sounds/{language}_*")
    for audio in find_all(voice, "**/*.g722"):
        name = audio.relative_to(voice).with_suffix("").as_posix()
        if name in said and not _UNLIKE_ITS_TEXT.search(name):
            yield Prompt(name, voice.name, audio, said[name])
