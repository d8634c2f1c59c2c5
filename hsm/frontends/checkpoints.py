"""Other people's torch checkpoints, read without running anything that they hold.

Those published before torch 1.6 are in a format that `weights_only` refuses.
"""

import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch

from hsm.errors import HsmError

_ALLOWED = {
    "collections.OrderedDict": OrderedDict,
    "torch._utils._rebuild_tensor_v2": torch._utils._rebuild_tensor_v2,
    "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
}


class _Inert:
    """Stands for any other class or function. It keeps an object's attributes, and does nothing."""

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        vars(self).update(state if isinstance(state, dict) else {})

    def __setitem__(self, *_: object) -> None:
        pass

    def extend(self, _: object) -> None:
        pass


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _ALLOWED.get(f"{module}.{name}", _Inert)


def read_checkpoint(path: Path) -> dict[str, Any]:
    reader = SimpleNamespace(
        __name__=__name__,
        Unpickler=_Unpickler,
        load=lambda file, **options: _Unpickler(file, **options).load(),
    )
    with path.open("rb") as file:
        try:
            names = zipfile.ZipFile(path).namelist() if zipfile.is_zipfile(path) else []
            if any(name.endswith("constants.pkl") for name in names):
                raise ValueError("it is a TorchScript program")
            return dict(torch.load(file, "cpu", pickle_module=reader, weights_only=False))
        except Exception as error:  # a damaged file can raise any kind
            cause = str(error).partition("\n")[0][:100] or type(error).__name__
            raise HsmError(
                f"{path}: is not a whole torch checkpoint of weights ({cause})"
            ) from None
