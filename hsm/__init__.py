"""Acoustic unit discovery with the Hierarchical Subspace HMM (Yusuf et al. 2021)."""

lazy from pathlib import Path

from hsm.version import VERSION
lazy from hsm.api import Decoder
lazy from hsm.project.learned import Learned, learned_by

__version__ = VERSION


def load(path: str | Path, encoder: str | Path | None = None, device: str = "cpu") -> Decoder:
    """A trained model, such as EXP/final.mdl, ready to decode arrays of samples.

    `encoder` and `device` are as the options of run.sh.
    """
    return Decoder(path, encoder, device)


def inspect(path: str | Path, prior: str | Path | None = None) -> Learned:
    """What an experiment or a model has learned, as tables.

    The source phones come from `prior`; by default the experiment's own, or a shipped one.
    """
    return learned_by(Path(path), Path(prior) if prior else None)
