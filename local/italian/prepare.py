#!/usr/bin/env python-hsm
import re
from pathlib import Path

from hsm.cli.corpus import corpus_script, minutes_option
from hsm.corpora import asterisk
from hsm.corpora.prompts import write_source
from hsm.corpora.pronunciation import from_espeak

CORRECTIONS = {"ɪ": "i", "ʊ": "u", "ɾ": "r", "ss": "sː", "d̪": "d", "eɪ": "e i"}
CORRECTIONS |= {f"{vowel}ː": vowel for vowel in "aeɛioɔu"}


def pronounce(word: str) -> list[tuple[str, ...]]:
    """espeak-ng writes some long consonants with ː, and others twice."""
    spoken = (" ".join(phones) for phones in from_espeak("it", CORRECTIONS)(word))
    return [tuple(re.sub(r"([flmnrvɲ]) \1", r"\1ː", text).split()) for text in spoken]


@corpus_script(*asterisk.packages("it"))
@minutes_option
def prepare(texts: Path, sounds: Path, out: Path, minutes: float) -> str:
    """Asterisk's Italian prompts, spoken by Carlo Flora (CC BY 3.0)."""
    prompts = asterisk.read_prompts(texts, sounds, "it")
    return write_source(out, prompts, pronounce, minutes=minutes)


prepare()
