#!/usr/bin/env python-hsm
import re
from pathlib import Path

from hsm.cli.corpus import corpus_script, minutes_option
from hsm.corpora.layout import find, read_lines
from hsm.corpora.origins import github
from hsm.corpora.prompts import Prompt, write_source
from hsm.corpora.pronunciation import from_spelling, read_rules
from hsm.errors import HsmError


def with_vowels(word: str) -> str:
    """Write out the vowel of a bare consonant, and the one that a final virama stands for."""
    return re.sub("്$", "ə", re.sub("([ക-ഹ])(?![ാ-്ൗ])", r"\1അ", word))


@corpus_script(github("kavyamanohar/msc-reviewed-speech"))
@minutes_option
def prepare(corpus: Path, out: Path, minutes: float) -> str:
    """The Malayalam Speech Corpus of Swathanthra Malayalam Computing (CC BY-SA 4.0)."""
    listing = find(corpus, "metadata.tsv")
    prompts = []
    for number, line in enumerate(read_lines(listing)[1:], 2):
        if len(fields := line.split("\t")) < 5:
            raise HsmError(f"{listing}:{number}: expected five or more columns")
        key, audio, speaker, _, text = fields[:5]
        prompts.append(Prompt(key, speaker, corpus / audio, text))
    # By rule, because espeak-ng voices the stops that begin a word.
    spell = from_spelling(read_rules(Path(__file__).with_name("spelling.txt")))
    return write_source(out, prompts, lambda word: spell(with_vowels(word)), minutes=minutes)


prepare()
