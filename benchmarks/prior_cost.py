"""What training a prior costs, in G over its sources' frames.

Usage: python-hsm -m benchmarks.prior_cost "DIR DIR ..." NEW-EXP [run.sh options]
"""

import subprocess
import sys
from pathlib import Path

from benchmarks.quality import RUN
from benchmarks.timing import cost_in_words, cpu_seconds

if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sources, exp, *options = sys.argv[1:]
    subprocess.run(
        [str(RUN), "--sources", sources, "--exp", exp, "--stage", "0", *options], check=True
    )
    print("training the prior:", cost_in_words(cpu_seconds(), Path(exp) / "data/sources"))
