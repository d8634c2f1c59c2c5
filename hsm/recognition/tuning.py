"""The choice of the beam search's settings, on held-out speech."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from hsm.model import Search

_BEAMS = (14.0, 10.0, 8.0, 7.0, 6.0, 5.0)
_TOLERANCE = 0.005  # of the errors at the widest beam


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
    chosen = replace(at(best), beam=_BEAMS[0])
    allowed = (1 + _TOLERANCE) * errors(chosen)
    for beam in _BEAMS[1:]:
        if errors(replace(chosen, beam=beam)) > allowed:
            break
        chosen = replace(chosen, beam=beam)
    return chosen, errors(chosen)
