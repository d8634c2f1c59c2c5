"""How far a long task has come: a bar on a terminal, and plain lines in a log."""

import logging
import os
import sys
import time

lazy from tqdm import tqdm

MARK = "progress: "
CLEAR_LINE = "\r\033[K"
PACE_VARIABLE = "HSM_PROGRESS_SECONDS"  # a launcher that shows a bar asks its jobs for more lines
BAR_SECONDS = 0.5
_LINE_SECONDS = 10.0

log = logging.getLogger("hsm")


def on_terminal() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def draw_bar(title: str, share: float, seconds: float) -> None:
    """Over the last. It has taken so many seconds to come this far."""
    shape = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"
    width = min(os.get_terminal_size(2).columns or 80, 100) - 1
    bar = tqdm.format_meter(min(share, 1), 1, seconds, width, title, bar_format=shape)
    sys.stderr.write(CLEAR_LINE + bar + "\r")
    sys.stderr.flush()


def clear_bar() -> None:
    if on_terminal():
        sys.stderr.write(CLEAR_LINE)
        sys.stderr.flush()


class Progress:
    def __init__(self, title: str, delay: float = 0.0) -> None:
        """A bar appears only after `delay` seconds."""
        self._title, self._is_bar = title, on_terminal()
        usual = float(os.environ.get(PACE_VARIABLE, _LINE_SECONDS))
        self._pace = BAR_SECONDS if self._is_bar else usual
        self._started = time.monotonic()
        self._shown = self._started + delay

    def is_due(self) -> bool:
        return time.monotonic() - self._shown >= self._pace

    def update(self, share: float, remark: str = "") -> None:
        """Shown only now and then."""
        if not self.is_due():
            return
        self._shown = time.monotonic()
        spent = self._shown - self._started
        if self._is_bar:
            draw_bar(self._title, share, spent)
        elif share > 0:
            log.info(
                "%s%d%%, about %d s left%s", MARK, 100 * share, spent * (1 / share - 1), remark
            )
        elif remark:
            log.info("%s%s", MARK, remark.lstrip(", "))
