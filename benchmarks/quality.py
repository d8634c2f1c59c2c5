"""The scores of run.sh over several seeds, and what the first run costs.

Usage: python-hsm -m benchmarks.quality TARGET REF EXP SEEDS [run.sh options]

SEEDS is a list such as 0,1,2. Each run's scores are kept as EXP/scores.SEED.json.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import mean, stdev

from benchmarks.timing import cost_in_words, cpu_seconds

RUN = Path(__file__).parents[1] / "run.sh"


def main(target: str, reference: str, exp: Path, seeds: list[str], options: list[str]) -> None:
    command = [RUN, "--target", target, "--ref", reference, "--exp", exp, "--stop-stage", "8"]
    results = []
    for seed in seeds:
        fresh, before = not (exp / "stages/4.done").exists(), cpu_seconds()
        stage = [] if fresh else ["--stage", "5"]  # the MFCCs are made once
        run = [*command, *stage, *options, "--seed", seed]
        subprocess.run(list(map(str, run)), check=True, stdout=subprocess.DEVNULL)
        seconds = cpu_seconds() - before
        scores = (exp / "scores.json").read_bytes()
        (exp / f"scores.{seed}.json").write_bytes(scores)
        results.append(json.loads(scores))
        if fresh:
            print("audio to scores:", cost_in_words(seconds, exp / "data/target"))
    for name in ("nmi", "f_score", "precision", "recall", "units"):
        values = [one[name] for one in results]
        spread = f" ± {stdev(values):.1f}" if len(values) > 1 else ""
        print(f"{name} {mean(values):.1f}{spread}", end="  ")
    print()


if __name__ == "__main__":
    match sys.argv[1:]:
        case [folder, ctm, out, listed, *rest]:
            main(folder, ctm, Path(out), listed.split(","), rest)
        case _:
            sys.exit(__doc__)
