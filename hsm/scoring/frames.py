"""Alignments as one label for each 10 ms frame, paired with their reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hsm.errors import HsmError, and_more
from hsm.io.ctm import FRAMES_PER_SECOND, SILENCE, Segment

Alignment = Mapping[str, Sequence[Segment]]

UNLABELLED = -1
_MAX_SHORTFALL = 3  # frames
_MOST_STRETCH = 1.2  # of the hypothesis's length against the reference's
_FEWEST_COMPARED = 5
_MAX_SECONDS = 100 * 3600


@dataclass(frozen=True)
class PairedFrames:
    """The frames that the reference labels, utterance after utterance."""

    phones: list[str]
    units: list[str]
    reference: np.ndarray  # (T,) indices into phones
    hypothesis: np.ndarray  # (T,) indices into units
    stretches: np.ndarray  # where each unbroken run of labelled frames starts, and T
    uncovered: int = 0  # frames of the reference for which the hypothesis has no label

    def confusion(self) -> np.ndarray:
        """(phones, units) counts of frames."""
        shape = (len(self.phones), len(self.units))
        cells = self.reference * shape[1] + self.hypothesis
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def pair_frames(
    reference: Alignment, hypothesis: Alignment, *, timed: bool = True, analysed_only: bool = False
) -> PairedFrames:
    """Time that the hypothesis lacks counts as silence, or with `analysed_only` not at all.

    Unless it is `timed`, a hypothesis that stops short is taken to have another frame rate.
    """
    missing = [key for key in reference if key not in hypothesis]
    if missing and not analysed_only:
        raise HsmError(f'the hypothesis lacks "{missing[0]}"{and_more(missing)} of the reference')
    phones: dict[str, int] = {}
    units: dict[str, int] = {}
    wanted, found, lengths, uncovered = [], [], [0], 0
    for key in sorted(reference):
        truth = frame_labels(reference[key], phones, f'the reference of "{key}"')
        guess = frame_labels(hypothesis.get(key, []), units, f'the hypothesis of "{key}"')
        scored = np.flatnonzero(truth != UNLABELLED)
        if not len(scored):
            continue
        shortfall = scored[-1] + 1 - len(guess)
        if not timed and not analysed_only and (shortfall > _MAX_SHORTFALL or not len(guess)):
            raise HsmError(
                f'the hypothesis of "{key}" stops {shortfall} frames short; '
                "if its labels are not 10 ms apart, give --frame-rate"
            )
        last = guess[-1] if len(guess) and shortfall <= _MAX_SHORTFALL else UNLABELLED
        guess = np.append(guess, last)[np.minimum(scored, len(guess))]
        if (covered := guess != UNLABELLED).sum() < len(guess):
            uncovered += len(guess) - int(covered.sum())
            if analysed_only:
                scored, guess = scored[covered], guess[covered]
            else:
                guess[~covered] = units.setdefault(SILENCE, len(units))
        if not len(scored):
            continue
        wanted.append(truth[scored])
        found.append(guess)
        lengths += np.diff([-1, *np.flatnonzero(np.diff(scored) > 1), len(scored) - 1]).tolist()
    if not wanted:
        raise HsmError("the reference labels no frames")
    return PairedFrames(
        list(phones),
        list(units),
        np.concatenate(wanted),
        np.concatenate(found),
        np.cumsum(lengths),
        uncovered,
    )


def check_lengths(reference: Alignment, hypothesis: Alignment, *, timed: bool) -> None:
    """Refuse a hypothesis whose frames were taken to be another distance apart.

    Times may differ for other reasons, so those are refused only if all differ in one proportion.
    """
    pairs = ((line, hypothesis.get(key)) for key, line in reference.items())
    ratios = [
        ours[-1].end / theirs[-1].end
        for theirs, ours in pairs
        if ours and theirs and theirs[-1].end
    ]
    if len(ratios) < (_FEWEST_COMPARED if timed else 1):
        return
    low, middle, high = np.percentile(ratios, [20, 50, 80])
    if not 1 / _MOST_STRETCH < middle < _MOST_STRETCH and (not timed or high < 1.04 * low):
        cure = "make them with the right --frame-shift" if timed else "give their --frame-rate"
        raise HsmError(
            f"the labels last {middle:.2f} times as long as the reference; {cure}, or if it is "
            "meant to cover another length, give --any-length"
        )


def frame_labels(segments: Sequence[Segment], ids: dict[str, int], what: str) -> np.ndarray:
    """A frame takes the label of the segment that holds its centre."""
    times = np.array([segment[:2] for segment in segments]).reshape(-1, 2)
    if times.max(initial=0) > _MAX_SECONDS:
        raise HsmError(f"{what} runs past 100 hours; times must be in seconds")
    frames = np.ceil(times * FRAMES_PER_SECOND - 0.5 - 1e-6).astype(int)
    labels = np.full(frames.max(initial=0), UNLABELLED)
    reached = 0
    for (start, end), segment in zip(frames.tolist(), segments, strict=True):
        # Starts and durations that were rounded apart leave gaps and overlaps of one frame.
        if start < reached - 1 and end > start:
            raise HsmError(f"{what} has segments that overlap at {segment.start} s")
        if end > start:
            first = reached if start == reached + 1 else start
            labels[first:end] = ids.setdefault(segment.label, len(ids))
            reached = end
    return labels
