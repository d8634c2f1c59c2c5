"""`hsm`, which lists the tools by job and runs any of them: `hsm score` is `hsm-score`."""

import sys
lazy from difflib import get_close_matches

from hsm.cli.failure import fail, speaking_as
from hsm.version import VERSION
lazy from hsm.cli import run as recipes
lazy from hsm.cli.base import tool_named

RECIPES = {
    "run": "Find the units of a folder of recordings, or of a data directory.",
    "align": "Give the words and phones of transcripts their times.",
    "transcribe": "Align transcripts, and draft the speech that has none.",
    "name-units": "Give units your own names. Those with one name are merged.",
}
JOBS = {
    "Work on recordings": "run browse name-units search measure align transcribe make-report",
    "Judge the units": "score inspect describe-model export-benchmark convert-ctm make-table",
    "Prepare data": "validate-data import-data pool-data hold-out divide-data make-demo",
    "Make features": "compute-feats compute-mfcc compute-cmvn make-feats compute-layer",
    "Train and decode by hand": """init-units init-monophones init-prior split-gaussians acc-stats
        sum-stats update adapt-network add-hints number-units decode place-units export-annotations
        launch""",
    "Compare with other systems": "train-kmeans train-vqvae write-codes plot-languages",
    "Recognise words": """train-lm make-graph init-mmi train-network tune-search recognise
        score-words""",
}
# Only the recipes call these, so `hsm --help` leaves them out.
INTERNAL = """align-words check-skipped compute-frames digest-inputs draft-words export-project
    find-speech gather-results import-feats import-transcripts init-aligner lock-folder place-words
    select-new serve split-data split-feats store-names train-drafter train-encoder train-hints
    write-units"""


def main() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    known = " ".join([*JOBS.values(), INTERNAL]).split()
    if name in known:
        sys.argv[1:] = arguments
        (getattr(recipes, name.replace("-", "_")) if name in RECIPES else tool_named(name))()
    elif name == "--version":
        print(f"hsm {VERSION}")
    elif name in ("-h", "--help", "--all"):
        print(_listing(JOBS | ({"Used by the recipes": INTERNAL} if "--all" in sys.argv else {})))
    else:
        with speaking_as("hsm"):
            near = [f"did you mean {one}? " for one in get_close_matches(name, known, 1)]
            fail(f'there is no tool "{name}"; {"".join(near)}see hsm --help', 2)


def _listing(jobs: dict[str, str]) -> str:
    lines = [
        "Usage: hsm TOOL [ARGUMENT...], or hsm-TOOL [ARGUMENT...]. Each tool has its own --help.",
        "\nStart with: hsm-run --target recordings --exp out",
    ]
    for job, names in jobs.items():
        lines.append(f"\n{job}:")
        for name in names.split():
            purpose = RECIPES.get(name) or tool_named(name).get_short_help_str(100)
            lines.append(f"  {'hsm-' + name:24}{purpose}")
    return "\n".join([*lines, "\nOptions: --version; --all lists the recipes' own tools too."])


if __name__ == "__main__":
    main()
