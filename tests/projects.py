"""Folders of real speech, as a linguist would have them."""

import csv
import itertools

import numpy as np
import pympi
import soundfile

from hsm.io.ctm import read_ctm
from hsm.io.tables import read_table


def spoken(segments):
    return [one for one in segments if one.label != "sil"]


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def elan(audio, turns, **others):
    """Ann's turns on ref, with their words on the dependent tier tx and again one by one on wd."""
    document = pympi.Eaf()
    document.remove_tier("default")
    document.add_linked_file(audio, relpath=f"./{audio}", mimetype="audio/x-wav")
    document.add_linguistic_type("same", "Symbolic_Association", timealignable=False)
    document.add_linguistic_type("parts", "Symbolic_Subdivision", timealignable=False)
    document.add_tier("ref", part="Ann")
    document.add_tier("tx", "same", "ref", part="Ann")
    document.add_tier("wd", "parts", "ref", part="Ann")
    for number, (start, end, text) in enumerate(turns):
        document.add_annotation("ref", start, end, f"r.{number}")
        for name, parts in ("tx", [text]), ("wd", text.split()):
            for part in parts:
                document.add_ref_annotation(name, "ref", (start + end) // 2, part)
    for name, own in others.items():
        document.add_tier(name, part=name if name.istitle() else None)
        for turn in own:
            document.add_annotation(name, *turn)
    return pympi.Elan.to_string(document)


def mboshi_utterances(corpora):
    """The samples, text and timed words of each."""
    folder = corpora / "targets/mboshi_dev"
    text, words = read_table(folder / "text"), read_ctm(folder / "words.ctm")
    keys = sorted(text)[:150]
    return [
        (soundfile.read(folder / f"audio/{key}.flac")[0], text[key].rest, spoken(words[key]))
        for key in keys
    ]


def joined(utterances):
    """One recording, and when each utterance starts and ends in it."""
    times = np.cumsum([0, *(len(one[0]) for one in utterances)]) / 16_000
    return np.concatenate([one[0] for one in utterances]), list(itertools.pairwise(times))
