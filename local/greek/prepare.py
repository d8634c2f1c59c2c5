#!/usr/bin/env python-hsm
from pathlib import Path

from hsm.cli.corpus import corpus_script, minutes_option
from hsm.corpora import artikulate
from hsm.corpora.prompts import write_source
from hsm.corpora.pronunciation import from_espeak

CORRECTIONS = {"aɪ": "a i", "oɪ": "o i", "iː": "i", "oː": "o", "sː": "s"}


@corpus_script(artikulate.REPOSITORY)
@minutes_option
def prepare(corpus: Path, out: Path, minutes: float) -> str:
    """Artikulate's Greek phrases, by Dimitris Kardarakos (CC BY-SA 3.0)."""
    pronounce = from_espeak("el", CORRECTIONS)
    return write_source(out, artikulate.read_prompts(corpus, "gr"), pronounce, minutes=minutes)


prepare()
