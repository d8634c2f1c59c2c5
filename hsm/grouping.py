"""Group the units that the source languages' phones cannot tell apart.

The start, middle and fading end of a long vowel sound different, and so become units. But each is
heard as the same phones, and a phonetician would give them one symbol.
"""

import numpy as np
from scipy.special import entr

_FEWEST_UNITS = 10


def group_heads(frames: np.ndarray, threshold: float) -> np.ndarray:
    """(U,) the unit that stands for each: its group's commonest, or silence, which is unit 0.

    `frames` (U, phones) counts what each unit is heard as. This is the agglomerative information
    bottleneck (Slonim and Tishby 1999): join the pair that loses the least information on the
    phones for each nat of entropy that it saves, while that ratio is under `threshold`.
    """
    joint, heads = frames / frames.sum(), np.arange(len(frames))
    sizes = joint.sum(axis=1)
    live = np.flatnonzero(frames.sum(axis=1) >= 1)
    ratios = np.full((len(frames),) * 2, np.inf)

    def saved(one: np.ndarray, others: np.ndarray) -> np.ndarray:
        return entr(one) + entr(others) - entr(one + others)

    def compare(unit: int) -> None:
        others = live[live != unit]
        whole = saved(joint[unit].sum(), joint[others].sum(axis=1))
        ratios[unit, others] = 1 - saved(joint[unit], joint[others]).sum(axis=1) / whole
        ratios[others, unit] = ratios[unit, others]

    for unit in live.tolist():
        compare(unit)
    while len(live) > _FEWEST_UNITS and ratios.min() < threshold:
        pair = divmod(int(ratios.argmin()), len(ratios))
        kept, gone = sorted(pair, key=lambda unit: (unit > 0, -sizes[unit]))
        joint[kept] += joint[gone]
        heads[heads == gone], live = kept, live[live != gone]
        ratios[gone] = ratios[:, gone] = np.inf
        compare(kept)
    return heads
