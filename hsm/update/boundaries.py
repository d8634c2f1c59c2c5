"""A first model from phones whose times are given."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from hsm.errors import HsmError
from hsm.io.ctm import FRAMES_PER_SECOND, Segment
from hsm.model import Model
from hsm.stats import Stats
from hsm.update import monophones

_MAX_OVERSHOOT = 50  # frames past an utterance's end


def from_boundaries(
    flat: Model,
    alignment: Mapping[str, Sequence[Segment]],
    utterances: Iterable[tuple[str, np.ndarray]],
    place: str,
) -> Model:
    """Each phone's frames are shared evenly among its states. Those never marked stay flat."""
    topology, states = flat.topology, len(flat.log_transitions)
    unit_of = {name: unit for unit, name in enumerate(topology.units)}
    counts, visits = np.zeros((2, states))
    sums, squares = np.zeros((2, states, flat.dimension))
    for key, features in utterances:
        for start, end, label, _ in alignment.get(key, ()):
            if label not in unit_of:
                raise HsmError(
                    f'{place}: "{label}", at {start:.2f} s of "{key}", is not a phone of the '
                    "lexicon; rename or drop it with --phone-map"
                )
            first, last = round(start * FRAMES_PER_SECOND), round(end * FRAMES_PER_SECOND)
            if last > len(features) + _MAX_OVERSHOOT:
                raise HsmError(f'{place}: runs past the end of "{key}"; count from its start')
            own = topology.states_of(unit_of[label])
            parts = np.array_split(features[first:last].astype(np.float64), len(own))
            for state, part in zip(own, parts, strict=True):
                counts[state] += len(part)
                visits[state] += len(part) > 0
                sums[state] += part.sum(axis=0)
                squares[state] += np.square(part).sum(axis=0)
    if not counts.any():
        raise HsmError(f"{place}: marks no phone in these utterances; its ids must be theirs")
    stats = Stats(counts, sums, squares, visits, 0.0, int(counts.sum()), "", 0, {})
    return monophones.update(flat, stats)
