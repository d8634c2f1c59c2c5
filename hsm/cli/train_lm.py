from pathlib import Path

import click

from hsm.cli.base import InputFile, command, log
from hsm.errors import HsmError


@command(example="hsm-train-lm --lexicon data/lexicon.txt data/text lm.arpa")
@click.option("--order", type=click.IntRange(1, 6), default=3)
@click.option("--lexicon", type=InputFile, help="Allow its words too, where TEXT lacks them.")
@click.argument("text")
@click.argument("arpa")
def train_lm(order: int, lexicon: Path | None, text: str, arpa: str) -> None:
    """Estimate a Kneser-Ney n-gram model from a table of `utterance word word ...`."""
    from hsm.data.lexicon import read_lexicon
    from hsm.io.streams import open_output
    from hsm.io.tables import read_table
    from hsm.recognition.arpa import format_arpa
    from hsm.recognition.ngrams import END, START, estimate

    rows = read_table(text).values()
    sentences = [[word for word in row.fields if word not in (START, END)] for row in rows]
    if not any(sentences):
        raise HsmError(f"{text}: holds no words after its ids")
    model = estimate(sentences, read_lexicon(lexicon) if lexicon else (), order)
    with open_output(arpa) as stream:
        stream.write(format_arpa(model).encode())
    log.info("%d n-grams from %d sentences", len(model), len(sentences))
