"""The settings of the beam search, and their choice on held-out speech."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

_BEAMS = (8.0, 9.0, 10.0, 11.0, 12.0, 14.0, 16.0, 20.0)
_TOLERANCE = 0.005  # of the errors at the widest beam


class Search(NamedTuple):
    acoustic_scale: float = 0.1  # the weight of the frames against the language model
    beam: float = 14.0  # paths that are this much worse than the best, in nats, are dropped
    max_active: int = 7000  # and all but so many


def tune(count_errors: Callable[[Search], int]) -> tuple[Search, int]:
    """The scale with the fewest errors, then the narrowest beam that loses next to nothing."""
    errors = cache(count_errors)

    def at(quarter_octaves: int) -> Search:
        return Search(round(Search().acoustic_scale * 2 ** (quarter_octaves / 4), 4))

    best = 0
    for stride in (3, 1):
        for step in (stride, -stride):
            while abs(best + step) <= 16 and errors(at(best + step)) < errors(at(best)):
                best += step
    allowed = (1 + _TOLERANCE) * errors(at(best)._replace(beam=_BEAMS[-1]))
    chosen = next(one for beam in _BEAMS if errors(one := at(best)._replace(beam=beam)) <= allowed)
    return chosen, errors(chosen)
