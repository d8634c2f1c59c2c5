"""The errors of hsm-transcribe's draft.

Usage: python-hsm -m benchmarks.drafts WORK TEST [TRAIN]

Both are transcribed data directories. Without TRAIN, three of every five utterances of TEST train
it, in order of id, and the other two test it.
"""

import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.timing import ROOT, measure
from hsm.data.directory import DataDirectory
from hsm.drafting.drafter import as_drafted, error_rates
from hsm.io.ctm import read_ctm
from hsm.io.tables import read_table, write_table


def main(work: Path, *folders: Path) -> None:
    parts = [DataDirectory.load(folder) for folder in folders]
    text = {key: row for one in folders for key, row in read_table(one / "text").items()}
    hidden = [key for n, key in enumerate(parts[0].utterances) if len(parts) > 1 or n % 5 >= 3]
    recordings = parts[0].recordings | parts[-1].recordings
    utterances = parts[0].utterances | parts[-1].utterances
    replace(parts[0], recordings=recordings, utterances=utterances).save(work / "data")
    write_table(work / "data/text", {key: text[key].rest for key in text.keys() - set(hidden)})
    cost = measure(ROOT / "bin/hsm-transcribe", "--target", work / "data", "--exp", work / "exp")
    found = read_ctm(work / "exp/draft.ctm")
    drafts = [as_drafted([one.label for one in found.get(key, [])]) for key in hidden]
    print("measured:", error_rates([as_drafted(text[key].fields) for key in hidden], drafts))
    print("expected:", (work / "exp/alignment/drafter/errors.json").read_text(), end="")
    print(f"{cost.seconds:.0f} CPU s, {cost.peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
