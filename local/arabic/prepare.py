#!/usr/bin/env python-hsm
from pathlib import Path

from hsm.cli.corpus import corpus_script, minutes_option
from hsm.corpora.layout import find_all
from hsm.corpora.origins import github
from hsm.corpora.prompts import Prompt, write_source
from hsm.corpora.pronunciation import from_lexicon
from hsm.data.lexicon import read_lexicon


@corpus_script(github("abdulkaderghandoura/arabic-speech-commands-dataset"))
@minutes_option
def prepare(corpus: Path, out: Path, minutes: float) -> str:
    """Arabic Speech Commands: 40 words from 30 speakers (Ghandoura et al. 2021; CC BY 4.0)."""
    # The corpus names each word in English, and gives its IPA in images/keywords.jpg.
    lexicon = read_lexicon(Path(__file__).with_name("words.txt"))
    prompts = (
        Prompt(f"{wav.stem}_{word}", wav.stem.split("_")[0], wav, word)
        for word in lexicon
        for wav in find_all(corpus, f"dataset/{word.replace('_', ' ')}/*.wav")
    )
    return write_source(out, prompts, from_lexicon(lexicon), minutes=minutes, words_of=str.split)


prepare()
