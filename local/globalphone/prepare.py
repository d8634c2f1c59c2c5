#!/usr/bin/env python-hsm
import re
from pathlib import Path

import click

from hsm.cli.corpus import corpus_script, utterances_option
from hsm.corpora.layout import find, find_all, read_lines
from hsm.corpora.prompts import Prompt, write_source
from hsm.corpora.pronunciation import from_entries
from hsm.corpora.shorten import read_shorten
from hsm.io.tables import nfc

CODES = {"french": "FR", "german": "GE", "polish": "PL", "spanish": "SP"}
FRENCH_ACCENTS = {"`": "\u0300", "+": "\u0301", "^": "\u0302", ":": "\u0308", "~": "\u0327"}


@corpus_script()
@click.option("--language", type=click.Choice(list(CODES)), required=True)
@utterances_option
def prepare(corpus: Path, out: Path, language: str, utterances: int) -> str:
    """One language of GlobalPhone. --from holds Dictionaries/ and a folder for each language."""

    def words_of(text: str) -> list[str]:
        text = text.lower()
        if language == "french":  # only its dictionary has real accents
            romanised = r"(?<=[aeu])`|(?<=e)\+|(?<=[aeiou])\^|(?<=[eiuy]):(?=\w)|(?<=c)~"
            text = nfc(re.sub(romanised, lambda mark: FRENCH_ACCENTS[mark[0]], text))
        return [word for part in text.split() if (word := part.strip('",.?!:;()-$%'))]

    entries = []  # lines are `{word(2)} {{M_w WB} M_er {M_d WB}}`
    for line in read_lines(find(corpus, f"Dictionaries/{CODES[language]}/*GP*dict*"), "latin-1"):
        fields = re.sub(r"[{}]|M_|\bWB\b|\(\d+\)", "", line).split()
        if len(fields) > 1 and "SIL" not in fields[1:]:
            entries.append(("".join(words_of(fields[0])), fields[1:]))

    folder = find(corpus, language)
    audio = {path.name.split(".")[0]: path for path in find_all(folder, "adc/*/*.adc.shn")}
    prompts = []
    for path in find_all(folder, "rmn/*.rmn" if (folder / "rmn").is_dir() else "trl/*.trl"):
        transcripts = "\n".join(read_lines(path, "latin-1"))
        for number, text in re.findall(r"^;\s*(\d+):.*\n(?!;)(.*)", transcripts, re.MULTILINE):
            key = f"{path.stem}_{number}"
            expected = folder / "adc" / path.stem[2:] / f"{key}.adc.shn"
            prompts.append(Prompt(key, path.stem, audio.get(key, expected), text))
    return write_source(
        out,
        prompts,
        from_entries(entries),
        utterances=utterances,
        words_of=words_of,
        read=read_shorten,
        gaps=True,
    )


prepare()
