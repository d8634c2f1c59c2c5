"""Other people's torch checkpoints, read without running anything that they hold."""

import argparse
import zipfile
from pathlib import Path
from typing import Any

import torch

from hsm.errors import HsmError


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Tensors and plain values, and the command line's options that fairseq stores with them."""
    try:
        with torch.serialization.safe_globals([argparse.Namespace]):
            found = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except OSError:
        raise
    except Exception as error:  # torch's reader raises all kinds
        raise HsmError(
            f"{path}: is not a torch checkpoint of plain weights ({type(error).__name__})"
        ) from None
    if not isinstance(found, dict):
        raise HsmError(f"{path}: is not a torch checkpoint of plain weights")
    return found
