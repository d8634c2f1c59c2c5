"""One command for a range of job numbers, in the convention of Kaldi's run.pl."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hsm.errors import HsmError

MAX_JOBS = 100_000
FOOTER = "# Accounting:"
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


@dataclass(frozen=True)
class Resources:
    """What each job needs, and how many may run at once."""

    megabytes: int = 0  # 0: the scheduler's default
    threads: int = 1
    gpus: int = 0
    max_running: int = MAX_JOBS
    minutes: int = 0  # 0: the scheduler's default


@dataclass(frozen=True)
class Batch:
    """In `log_pattern` and `line`, the text `variable` stands for the job's number."""

    variable: str | None
    jobs: range
    log_pattern: str
    line: str

    @classmethod
    def parse(cls, job_range: str | None, log_pattern: str, words: Sequence[str]) -> Batch:
        line = " ".join(map(_quote_like_kaldi, words))
        if job_range is None:
            return cls(None, range(1, 2), log_pattern, line)
        variable, _, span = job_range.partition("=")
        first, _, last = span.partition(":")
        start, end = int(first), int(last or first)
        if not 1 <= start <= end <= MAX_JOBS:
            raise HsmError(f"{job_range}: job numbers must rise, from 1 to at most {MAX_JOBS}")
        if end > start and variable not in log_pattern:
            raise HsmError(f"{log_pattern}: all jobs would share this log; put {variable} in it")
        return cls(variable, range(start, end + 1), log_pattern, line)

    def log(self, job: int) -> Path:
        return Path(str(job).join(self._pieces(self.log_pattern)))

    @property
    def step(self) -> str:
        """The name of its logs, such as `acc` for log/acc.3.JOB.log."""
        return Path(self.log_pattern).name.partition(".")[0]

    def make_log_folders(self) -> None:
        for folder in {self.log(job).parent for job in self.jobs}:
            folder.mkdir(parents=True, exist_ok=True)

    def script(self, threads: int, prefix: str) -> str:
        """Bash that runs job number $job, writes its log and leaves its exit status in $status."""
        log, line = (
            '"$job"'.join(map(shlex.quote, self._pieces(text)))
            for text in (self.log_pattern, self.line)
        )
        # In a container, bash may be at another path.
        shell = (
            f'{prefix.strip()} bash -c -- "$line"'
            if prefix.strip()
            else 'exec "$BASH" -c -- "$line"'
        )
        return f"""
export {" ".join(f"{name}={threads}" for name in THREAD_VARIABLES)}
log={log}
line={line}
newline=$'\\n'
SECONDS=0
printf '# %s\\n' "${{line//$newline/$newline# }}" "Started at $(date) on $HOSTNAME" >"$log" &&
  (eval {shlex.quote(shell)}) </dev/null >>"$log" 2>&1
status=$?
printf '%s\\n' "{FOOTER} time=$SECONDS threads={threads}" \\
  "# Ended (code $status) at $(date), elapsed time $SECONDS seconds" >>"$log"
"""

    def _pieces(self, text: str) -> list[str]:
        return text.split(self.variable) if self.variable else [text]


def is_job_range(word: str) -> bool:
    return re.fullmatch(r"\w+=\d{1,18}(:\d{1,18})?", word, re.ASCII) is not None


def parse_megabytes(memory: str) -> int:
    """Kaldi's --mem, rounded up: a number of bytes, or of K, M, G or T."""
    match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?)([KMGT]?)B?", memory.upper())
    if not match:
        raise HsmError(f"--mem {memory}: expected an amount such as 500M or 2G")
    size = float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")
    return int(-(-size // 2**20))


def _quote_like_kaldi(word: str) -> str:
    """A word without white space is left for bash to interpret, so that pipes can be passed."""
    if re.fullmatch(r"\S+", word, re.ASCII):
        return word
    return f"'{word}'" if '"' in word else f'"{word}"'
