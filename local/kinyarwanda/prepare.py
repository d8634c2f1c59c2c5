#!/usr/bin/env python-hsm
import ast
from pathlib import Path

from hsm.cli.corpus import corpus_script, minutes_option
from hsm.corpora import aikuma
from hsm.corpora.layout import find
from hsm.corpora.origins import github
from hsm.corpora.prompts import write_source
from hsm.corpora.pronunciation import from_spelling, read_rules
from hsm.errors import HsmError
from hsm.io.tables import read_rows


@corpus_script(github("Andrews2017/Speech-Kinyarwanda-dataset"))
@minutes_option
def prepare(corpus: Path, out: Path, minutes: float) -> str:
    """Kinyarwanda prose read by Jean Paul Ishimwe (MIT)."""
    # raw_text_file.txt does not match the audio; chars.txt, the text as numbers, does.
    charset, coded = find(corpus, "charset.json"), find(corpus, "chars.txt")
    try:
        numbers = ast.literal_eval(charset.read_text("utf-8"))  # Python, despite its name
        letters = {str(number): letter for letter, number in numbers.items()}
        texts = {row.key: "".join(letters[n] for n in row.fields) for row in read_rows(coded)}
    except SyntaxError, ValueError, KeyError:
        raise HsmError(f"{charset}: does not decode {coded.name}") from None
    prompts = aikuma.read_prompts(corpus, texts, "ishimwe")
    spelling = read_rules(Path(__file__).with_name("spelling.txt"))
    return write_source(out, prompts, from_spelling(spelling), minutes=minutes)


prepare()
