"""Progress, skipped utterances and the closing summary of a tool that goes through utterances."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from hsm.cli.base import OutputFile
from hsm.cli.failure import log
from hsm.errors import HsmError, Unusable
from hsm.progress import Progress
lazy from hsm.io.tables import write_table

MAX_SKIPPED_PERCENT = 10


def skipped_option(function: Callable[..., Any]) -> Callable[..., Any]:
    return click.option(
        "--skipped",
        type=OutputFile,
        help="List unusable utterances here, for hsm-check-skipped to judge over all jobs. "
        f"Without it, the tool fails if over {MAX_SKIPPED_PERCENT}% are unusable.",
    )(function)


class Tally:
    def __init__(self, skipped_list: Path | None = None, expected: int | None = None) -> None:
        self._skipped_list = skipped_list
        self._expected = expected
        self._skipped: dict[str, str] = {}
        self.remarks: dict[str, str] = {}  # listed with the skipped, but not counted
        self._done = 0
        self._progress = Progress("utterances")

    @contextmanager
    def utterance(self, key: str) -> Iterator[None]:
        """Count the work inside as done, or as skipped if it raises Unusable."""
        try:
            yield
            self._done += 1
        except Unusable as reason:
            self._skipped[key] = " ".join(str(reason).split())
        seen = self._done + len(self._skipped)
        self._progress.update(seen / (self._expected or math.inf), f", {seen} utterances")

    def usable[T](
        self, outcomes: Iterable[tuple[str, T | Unusable | str]]
    ) -> Iterator[tuple[str, T]]:
        """Count what `extract` gives: an utterance's frames, why it has none, or a remark."""
        for key, outcome in outcomes:
            if isinstance(outcome, str):
                self.remarks[f"{key}:sound"] = outcome
                continue
            with self.utterance(key):
                if isinstance(outcome, Unusable):
                    raise outcome
                yield key, outcome

    def close(self, verb: str) -> None:
        """Call before the outputs are complete, so that a failure leaves none."""
        if self._skipped_list:
            write_table(self._skipped_list, self._skipped | self.remarks)
        else:
            check_skipped_share(self._skipped, self._done + len(self._skipped))
        for key, reason in self._skipped.items():
            log.warning("skipped %s: %s", key, reason)
        for key, remark in self.remarks.items():
            log.warning("%s %s", key, remark)
        log.info("%s %d utterances, skipped %d", verb, self._done, len(self._skipped))


def check_skipped_share(skipped: dict[str, str], total: int, listed_in: Path | None = None) -> None:
    if 100 * len(skipped) > MAX_SKIPPED_PERCENT * total:
        key = min(skipped)
        raise HsmError(
            f"{len(skipped)} of {total} utterances are unusable, over the limit of "
            f"{MAX_SKIPPED_PERCENT}%; the first is {key}: {skipped[key]}"
            + (f" (all are in {listed_in})" if listed_in else "")
        )
