"""Clustering and segmentation scores, in percent."""

import math
from bisect import bisect_left

import numpy as np

from hsm.io.ctm import FRAMES_PER_SECOND, SILENCE
from hsm.scoring.frames import PairedFrames
from hsm.scoring.mapped import mappings, phone_error_rate, window_hits

TOLERANCE = 2  # frames


def score(frames: PairedFrames) -> dict[str, float]:
    confusion = frames.confusion()
    used = [unit for unit, count in zip(frames.units, confusion.sum(axis=0), strict=True) if count]
    shares = {
        "nmi": normalised_mutual_information(confusion),
        **boundary_scores(frames),
        "pnmi": phone_normalised_mutual_information(confusion),
    }
    for prefix, mapping in zip(("mapped_", "one_to_one_"), mappings(frames), strict=True):
        found = _boundary_shares(*window_hits(frames, mapping, TOLERANCE))
        shares[f"{prefix.replace('mapped_', '')}per"] = phone_error_rate(frames, mapping)
        shares |= {prefix + name: found[name] for name in ("f_score", "r_value")}
    return (
        {name: round(100 * float(share), 2) for name, share in shares.items()}
        | {
            "bitrate": round(bitrate(frames), 2),
            "units": len(set(used) - {SILENCE}),
            "frames": len(frames.reference),
        }
        | ({"unanalysed_frames": frames.uncovered} if frames.uncovered else {})
    )


def normalised_mutual_information(confusion: np.ndarray) -> float:
    """2 I(P; U) / (H(P) + H(U)), eq. 24 of Yusuf et al. 2021. One label on each side gives 1."""
    both = _entropy(confusion.sum(axis=0)) + _entropy(confusion.sum(axis=1))
    return max(2 * (both - _entropy(confusion)) / both, 0) if both else 1.0


def phone_normalised_mutual_information(confusion: np.ndarray) -> float:
    """I(P; U) / H(P): the share of the phone's entropy that the unit removes. One phone gives 1."""
    phones, units = _entropy(confusion.sum(axis=1)), _entropy(confusion.sum(axis=0))
    return max((phones + units - _entropy(confusion)) / phones, 0) if phones else 1.0


def bitrate(frames: PairedFrames) -> float:
    """Bits a second: the entropy of the units, with each run as one, times the runs a second."""
    begins = np.diff(frames.hypothesis, prepend=-1) != 0
    begins[frames.stretches[:-1]] = True
    bits = _entropy(np.bincount(frames.hypothesis[begins])) / math.log(2)
    return bits * float(begins.mean()) * FRAMES_PER_SECOND


def boundary_scores(frames: PairedFrames) -> dict[str, float]:
    hits = wanted = found = 0
    for start, end in zip(frames.stretches[:-1], frames.stretches[1:], strict=True):
        truth = np.flatnonzero(np.diff(frames.reference[start:end])).tolist()
        guesses = np.flatnonzero(np.diff(frames.hypothesis[start:end])).tolist()
        wanted += len(truth)
        found += len(guesses)
        hits += _count_hits(truth, guesses)
    return _boundary_shares(hits, wanted, found)


def _boundary_shares(hits: int, wanted: int, found: int) -> dict[str, float]:
    """With no boundaries on one side, its ratio is 1 if the other has none too, and else 0."""
    precision = hits / found if found else float(not wanted)
    recall = hits / wanted if wanted else float(not found)
    excess = found / wanted - 1 if wanted else float(found > 0)
    # Räsänen, Laine and Altosaar 2009
    distance = math.hypot(1 - recall, excess) + abs(recall - 1 - excess) / math.sqrt(2)
    return {
        "precision": precision,
        "recall": recall,
        "f_score": 2 * hits / (wanted + found) if wanted + found else 1.0,
        "r_value": 1 - distance / 2,
    }


def _count_hits(truth: list[int], guesses: list[int]) -> int:
    """In time order, each guess takes the nearest unused boundary, the earlier of two."""
    used: set[int] = set()
    for guess in guesses:
        near = truth[
            bisect_left(truth, guess - TOLERANCE) : bisect_left(truth, guess + TOLERANCE + 1)
        ]
        if free := [(abs(one - guess), one) for one in near if one not in used]:
            used.add(min(free)[1])
    return len(used)


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))
