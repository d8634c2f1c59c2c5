#!/usr/bin/env python-hsm
from pathlib import Path

from hsm.cli.corpus import corpus_script, minutes_option
from hsm.corpora import artikulate
from hsm.corpora.prompts import write_source
from hsm.corpora.pronunciation import from_espeak

CORRECTIONS = {"tʃ": "tʂ", "dʒ": "dʐ", "ʃ": "ʂ", "ʒ": "ʐ", "ç": "x", "ɔː": "ɔ"}
# A soft consonant is the plain one and j, unless it is palatal already.
CORRECTIONS |= {f"{phone}ʲ": f"{phone} j" for phone in "bdfkmprtvɡ"}
CORRECTIONS |= {f"{phone}ʲ": phone for phone in ("ɕ", "ɲ", "dʑ")}


@corpus_script(artikulate.REPOSITORY)
@minutes_option
def prepare(corpus: Path, out: Path, minutes: float) -> str:
    """Artikulate's Polish phrases, by Magdalena Konkiewicz (CC BY-SA 3.0)."""
    prompts = artikulate.read_prompts(corpus, "pl")
    return write_source(out, prompts, from_espeak("pl", CORRECTIONS), minutes=minutes)


prepare()
