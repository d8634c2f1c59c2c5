from pathlib import Path

import click

from hsm.cli.base import InputFile, command, setting
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.data.lexicon import read_lexicon
lazy from hsm.io.streams import open_output
lazy from hsm.io.tables import read_table
lazy from hsm.recognition.arpa import format_arpa
lazy from hsm.recognition.ngrams import END, START, estimate


@command(example="hsm-train-lm --lexicon data/lexicon.txt data/text lm.arpa")
@setting("lm_order", "--order")
@click.option("--lexicon", type=InputFile, help="Allow its words too, where TEXT lacks them.")
@click.argument("text")
@click.argument("arpa")
def train_lm(order: int, lexicon: Path | None, text: str, arpa: str) -> None:
    """Estimate a Kneser-Ney n-gram model from a table of `utterance word word ...`."""
    rows = read_table(text).values()
    sentences = [[word for word in row.fields if word not in (START, END)] for row in rows]
    if not any(sentences):
        raise HsmError(f"{text}: holds no words after its ids")
    model = estimate(sentences, read_lexicon(lexicon) if lexicon else (), order)
    with open_output(arpa) as stream:
        stream.write(format_arpa(model).encode())
    log.info("%d n-grams from %d sentences", len(model), len(sentences))
