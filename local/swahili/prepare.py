#!/usr/bin/env python-hsm
from pathlib import Path

from hsm.cli.corpus import corpus_script, minutes_option
from hsm.corpora import aikuma
from hsm.corpora.layout import find
from hsm.corpora.origins import github
from hsm.corpora.prompts import write_source
from hsm.corpora.pronunciation import from_espeak


@corpus_script(github("CateGitau/Swahili-Speech"))
@minutes_option
def prepare(corpus: Path, out: Path, minutes: float) -> str:
    """Swahili news read by Catherine Gitau (MIT)."""
    texts = aikuma.read_raw_text(find(corpus, "data/raw_text_file.txt"))
    prompts = aikuma.read_prompts(corpus / "data/records", texts, "gitau")
    return write_source(out, prompts, from_espeak("sw", {"m̩": "m", "n̩": "n"}), minutes=minutes)


prepare()
