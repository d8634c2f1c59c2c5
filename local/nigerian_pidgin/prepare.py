#!/usr/bin/env python-hsm
from pathlib import Path

from hsm.cli.corpus import corpus_script, minutes_option
from hsm.corpora import aikuma
from hsm.corpora.layout import find
from hsm.corpora.origins import github
from hsm.corpora.prompts import Prompt, write_source
from hsm.corpora.pronunciation import from_espeak, read_rules
from hsm.data.lexicon import read_lexicon

# Sessions in which the lengths of the recordings follow those of the next line's text.
SHIFTED = ("200702-213516", "200630-104544")


@corpus_script(
    github("BlessingBassey/Nigerian_Pidgin_Speech_project"),
    github("KANUBALAD/Lik-Aikuma_dataCollection"),
)
@minutes_option
def prepare(bassey: Path, kanubala: Path, out: Path, minutes: float) -> str:
    """Nigerian Pidgin read by Blessing Bassey and Deborah Dormah Kanubala (MIT).

    --from names a folder that holds both repositories.
    """
    prompts: list[Prompt] = []
    for speaker, corpus, name in (
        ("bassey", bassey, "project/raw_text_file.txt"),
        ("kanubala", kanubala, "Pidgin_Recordings/data/raw_text_file.txt"),
    ):
        listing = find(corpus, name)
        texts = aikuma.read_raw_text(listing)
        matching = {key: text for key, text in texts.items() if not key.startswith(SHIFTED)}
        prompts += aikuma.read_prompts(listing.with_name("records"), matching, speaker)
    # Most words are spelt as in English, and said with Pidgin's seven vowels.
    english = from_espeak("en", read_rules(Path(__file__).with_name("corrections.txt")))
    own = read_lexicon(Path(__file__).with_name("words.txt"))
    return write_source(out, prompts, lambda word: own.get(word) or english(word), minutes=minutes)


prepare()
