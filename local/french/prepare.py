#!/usr/bin/env python-hsm
from pathlib import Path

from hsm.cli.corpus import corpus_script, minutes_option
from hsm.corpora import asterisk
from hsm.corpora.prompts import write_source
from hsm.corpora.pronunciation import from_espeak


@corpus_script(*asterisk.packages("fr"))
@minutes_option
def prepare(texts: Path, sounds: Path, out: Path, minutes: float) -> str:
    """Asterisk's Canadian French prompts, spoken by June Wallack (CC BY-SA 3.0)."""
    prompts = asterisk.read_prompts(texts, sounds, "fr")
    return write_source(out, prompts, from_espeak("fr"), minutes=minutes)


prepare()
