"""Where torch computes."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from hsm.errors import HsmError


def torch_device(name: str) -> torch.device:
    if name.partition(":")[0] == "mps":
        raise HsmError("Apple's GPUs lack float64, in which hsm adds up; use --device cpu")
    try:
        # The objectives are summed in float64, so a device must have it.
        float(torch.zeros(1, dtype=torch.float64, device=name))
    except RuntimeError, AssertionError, TypeError, ImportError:
        raise HsmError(
            f'torch cannot compute on "{name}"; use --device cpu, or install a torch built for it'
        ) from None
    return torch.device(name)


def quick_products(device: torch.device) -> torch.autocast:
    """Inside this, matrices are multiplied in bfloat16 on a processor that has it."""
    has_it = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=has_it)


@contextmanager
def any_lengths() -> Iterator[None]:
    """For convolutions on whole utterances. oneDNN would keep memory for each length it sees."""
    before, torch.backends.mkldnn.enabled = torch.backends.mkldnn.enabled, False  # type: ignore[assignment]
    try:
        yield
    finally:
        torch.backends.mkldnn.enabled = before
