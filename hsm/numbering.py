"""Give a finished model's units the names u1 to uN, without those that it does not use."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hsm.acoustic import unit_names
from hsm.errors import Unusable
from hsm.inference.decode import best_states
from hsm.inference.graphs import phone_loop
from hsm.io.ctm import SILENCE
from hsm.model import Model


def numbered(model: Model, utterances: Iterable[np.ndarray]) -> Model:
    """The commonest unit is u1. Those grouped with it are u1.2, u1.3 and so on, and come last."""
    topology, loop = model.topology, phone_loop(model.acoustic)
    frames = np.zeros(len(topology.units), int)
    for features in utterances:
        with suppress(Unusable):
            frames += np.bincount(
                topology.state_unit[best_states(loop, features)], minlength=len(frames)
            )
    totals = np.bincount(model.heads, frames)
    used = [
        model.inventory[one] for one in 1 + np.argsort(-totals[1:], kind="stable") if totals[one]
    ]
    new = dict(zip([SILENCE, *used], [SILENCE, *unit_names(len(used))], strict=True))
    place = {unit: number for number, unit in enumerate(topology.units)}
    members, variants = Counter[str](), {}
    for unit, head in model.decoding.variants.items():
        if frames[place[unit]]:
            members[head] += 1
            new[unit] = f"{new[head]}.{members[head] + 1}"
            variants[new[unit]] = new[head]

    kept = topology.select([place[unit] for unit in new])
    kept = kept._replace(topology=replace(kept.topology, units=tuple(new.values())))
    return replace(
        model,
        acoustic=model.acoustic.selected(kept),
        parameters=model.parameters.selected(kept),
        decoding=replace(model.decoding, variants=variants),
        hints={new[unit]: hints for unit, hints in model.hints.items() if unit in new},
        names={new[unit]: name for unit, name in model.names.items() if unit in new},
    )
