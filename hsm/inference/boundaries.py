"""The E-step over phones whose times are given, which starts a model."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from hsm.errors import HsmError
from hsm.inference.estep import Accumulator
from hsm.inference.graphs import Arc, build_network
from hsm.io.ctm import Segment
from hsm.model import Model
from hsm.stats import Stats

_MAX_OVERSHOOT = 50  # frames past an utterance's end


def stats_within_boundaries(
    model: Model,
    alignment: Mapping[str, Sequence[Segment]],
    utterances: Iterable[tuple[str, np.ndarray]],
    place: str,
) -> Stats:
    """A segment with fewer frames than its phone has states is left out."""
    networks, accumulator = {}, Accumulator(model)
    for name, states in model.topology.states_by_unit.items():
        networks[name] = build_network(model.acoustic, [Arc(0, 1, 0, states)], len(states))
    for key, features in utterances:
        for start, end, label, _ in alignment.get(key, ()):
            if label not in networks:
                raise HsmError(
                    f'{place}: "{label}", at {start:.2f} s of "{key}", is not a phone of the '
                    "lexicon; rename or drop it with --phone-map"
                )
            first, last = (round(time / model.front_end.frame_shift) for time in (start, end))
            if last > len(features) + _MAX_OVERSHOOT:
                raise HsmError(f'{place}: runs past the end of "{key}"; count from its start')
            if len(frames := features[first:last]) >= networks[label].shortest:
                accumulator.add(key, frames, networks[label])
    stats = accumulator.stats()
    if not stats.frames:
        raise HsmError(f"{place}: marks no phone in these utterances; its ids must be theirs")
    return stats
