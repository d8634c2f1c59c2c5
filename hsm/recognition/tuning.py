"""The settings of the beam search, and their choice on held-out speech."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

_BEAMS = (14.0, 10.0, 8.0, 7.0, 6.0, 5.0)
_TOLERANCE = 0.005  # of the errors at the widest beam


class Search(NamedTuple):
    acoustic_scale: float = 0.1  # the weight of the frames against the language model
    beam: float = 8.0  # paths that are this much worse than the best, in nats, are dropped
    max_active: int = 2000  # and all but so many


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
    chosen = at(best)._replace(beam=_BEAMS[0])
    allowed = (1 + _TOLERANCE) * errors(chosen)
    for beam in _BEAMS[1:]:
        if errors(chosen._replace(beam=beam)) > allowed:
            break
        chosen = chosen._replace(beam=beam)
    return chosen, errors(chosen)
