"""Acoustic unit discovery with the Hierarchical Subspace HMM (Yusuf et al. 2021)."""

lazy from pathlib import Path

lazy from hsm.api import Decoder


def load(path: str | Path, encoder: str | Path | None = None, device: str = "cpu") -> Decoder:
    """A trained model, such as EXP/final.mdl, ready to decode arrays of samples.

    `encoder` and `device` are as the options of run.sh.
    """
    return Decoder(path, encoder, device)
