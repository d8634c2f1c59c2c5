"""On PYTHONPATH, this makes each tool add its name, CPU seconds and peak bytes to $HSM_TIMINGS."""

import os
import resource
import signal
import sys
from pathlib import Path

if sys.orig_argv[2:4] == ["-m", "hsm.cli"] and (child := os.fork()):
    signal.signal(signal.SIGTERM, lambda number, _: os.kill(child, number))
    _, status, used = os.wait4(child, 0)
    seconds = sum(used[:2]) + sum(resource.getrusage(resource.RUSAGE_SELF)[:2])
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with Path(os.environ["HSM_TIMINGS"]).open("a") as timings:
        timings.write(f"hsm-{sys.orig_argv[4]} {seconds} {peak}\n")
    os._exit(os.waitstatus_to_exitcode(status) & 255)
