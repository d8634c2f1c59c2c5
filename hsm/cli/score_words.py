import json
from pathlib import Path

import click

from hsm.cli.base import InputFile, command
from hsm.errors import HsmError
lazy from hsm.data.lexicon import read_lexicon
lazy from hsm.io.tables import read_table
lazy from hsm.scoring.words import lexicon_scores, word_scores


@command(example="hsm-score-words --lexicon exp/graph/lexicon.txt data/test/text exp/ml/hyp.txt")
@click.option("--lexicon", type=InputFile, help="The recogniser's, for the OOV rate and the PER.")
@click.option("--test-lexicon", type=InputFile, help="Pronounces REF's other words, for the PER.")
@click.argument("reference", metavar="REF")
@click.argument("hypothesis", metavar="HYP")
def score_words(
    lexicon: Path | None, test_lexicon: Path | None, reference: str, hypothesis: str
) -> None:
    """Print word and phone error rates, in percent, as JSON. REF and HYP are Kaldi text files."""
    said, heard = (
        {key: row.fields for key, row in read_table(name).items()}
        for name in (reference, hypothesis)
    )
    if not any(said.values()):
        raise HsmError(f"{reference}: holds no words after its ids")
    if not said.keys() & heard.keys():
        raise HsmError(f"{hypothesis}: has none of the utterances of {reference}")
    scores = word_scores(said, heard)
    if lexicon:
        others = read_lexicon(test_lexicon) if test_lexicon else {}
        scores |= lexicon_scores(said, heard, read_lexicon(lexicon), others)
    click.echo(json.dumps(scores, indent=1))
