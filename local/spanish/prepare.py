#!/usr/bin/env python-hsm
from pathlib import Path

from hsm.cli.corpus import corpus_script, minutes_option
from hsm.corpora import asterisk
from hsm.corpora.prompts import write_source
from hsm.corpora.pronunciation import from_espeak

CORRECTIONS = {"ɛ": "e", "pː": "p", "aɪ": "a i", "aʊ": "a u", "eɪ": "e i", "oɪ": "o i"}
# The text lacks accents. These are the words whose phones that changes.
ACCENTED = {
    "contrasena": "contraseña",
    "contrasenas": "contraseñas",
    "contrasenia": "contraseña",
    "manana": "mañana",
    "maria": "maría",
    "vacias": "vacías",
}


def pronounce(word: str) -> list[tuple[str, ...]]:
    # espeak-ng doubles the sound of ll between vowels, but not that of y.
    return from_espeak("es-419", CORRECTIONS)(ACCENTED.get(word, word).replace("ll", "y"))


@corpus_script(*asterisk.packages("es"))
@minutes_option
def prepare(texts: Path, sounds: Path, out: Path, minutes: float) -> str:
    """Asterisk's Mexican Spanish prompts, spoken by Allison Smith (CC BY-SA 3.0)."""
    return write_source(out, asterisk.read_prompts(texts, sounds, "es"), pronounce, minutes=minutes)


prepare()
