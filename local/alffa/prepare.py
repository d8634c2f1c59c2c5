#!/usr/bin/env python-hsm
from pathlib import Path

from hsm.cli.corpus import corpus_script, utterances_option
from hsm.corpora.layout import find, find_all
from hsm.corpora.origins import openslr
from hsm.corpora.prompts import Prompt, write_source
from hsm.corpora.pronunciation import from_entries
from hsm.io.tables import read_rows

NOISES = {"BREATH", "COUGH", "LAU", "MUS", "NOISE", "SIL", "SMACK", "SPN", "UHH", "UM", "UNK"}


@corpus_script(
    openslr(25, "data_readspeech_am.tar.bz2"),
    openslr(25, "data_broadcastnews_sw.tar.bz2"),
    openslr(25, "data_readspeech_wo.tar.bz2"),
)
@utterances_option
def prepare(amharic: Path, swahili: Path, wolof: Path, out: Path, utterances: int) -> str:
    """ALFFA's training sets, as OUT/amharic, OUT/swahili and OUT/wolof."""
    summaries = []
    for name, corpus in {"amharic": amharic, "swahili": swahili, "wolof": wolof}.items():
        lexicon = find(
            corpus, "lang_o3g_LengthContrast/lexicon.txt" if name == "wolof" else "lang/lexicon.txt"
        )
        pronounce = from_entries(
            (row.key, row.fields)
            for row in read_rows(lexicon)
            if NOISES.isdisjoint(row.rest.upper().split())
        )
        prompts = read_prompts(find(corpus, "data/train"), name)
        summary = write_source(
            out / name, prompts, pronounce, utterances=utterances, words_of=str.split, gaps=True
        )
        summaries.append(f"{name}: {summary}")
    return ". ".join(summaries)


def read_prompts(train: Path, language: str) -> list[Prompt]:
    """wav.scp holds its authors' own paths, so the audio is found by name."""
    audio = {wav.stem: wav for wav in find_all(train, "**/*.wav")}
    texts = {row.key: " ".join(row.fields) for row in read_rows(find(train, "text"))}
    if language == "wolof":  # ids are WOL_03_lect_0001
        speakers = {key: "_".join(key.split("_")[:2]) for key in texts}
    else:
        speakers = {row.key: row.rest for row in read_rows(find(train, "utt2spk"))}
    return [
        Prompt(key, speakers.get(key, key), audio.get(key, train / f"{key}.wav"), text)
        for key, text in texts.items()
    ]


prepare()
