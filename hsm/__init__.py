"""Acoustic unit discovery with the Hierarchical Subspace HMM (Yusuf et al. 2021)."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hsm.api import Decoder


def load(path: str | Path) -> Decoder:
    """A trained model, such as EXP/final.mdl, ready to decode arrays of samples."""
    from hsm.api import Decoder  # here, so that the tools start without numpy

    return Decoder(path)
