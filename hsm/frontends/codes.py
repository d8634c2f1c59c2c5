"""The published models that turn speech straight into codes: VQ-wav2vec and ResDAVEnet-VQ."""

from pathlib import Path

import numpy as np

from hsm.device import any_lengths, torch_device
from hsm.errors import HsmError, Unusable
from hsm.features.framing import SAMPLE_RATE, frame_count
from hsm.features.shift import at_usual_shift
from hsm.frontends.checkpoints import read_checkpoint
from hsm.frontends.resdavenet import ResDavenet
from hsm.frontends.vq_wav2vec import VqWav2vec

_LONGEST = 300  # seconds; both normalise over the whole utterance, so it cannot be cut


class Codes:
    """From an utterance's samples to a row of codes for each 10 ms."""

    def __init__(self, path: Path, layer: int | None, device: str) -> None:
        file = path / "models/best_audio_model.pth" if path.is_dir() else path
        checkpoint, where = read_checkpoint(file), torch_device(device)
        try:
            self._model = (
                VqWav2vec(checkpoint, file, where)
                if "model" in checkpoint
                else ResDavenet(checkpoint, layer, file, where)
            )
            self._model(np.zeros(SAMPLE_RATE // 10, np.float32))
        except KeyError, AttributeError, TypeError, RuntimeError:
            raise HsmError(f"{file}: is not a checkpoint of VQ-wav2vec or ResDAVEnet-VQ") from None

    @any_lengths()
    def __call__(self, samples: np.ndarray) -> np.ndarray:
        if len(samples) > _LONGEST * SAMPLE_RATE:
            raise Unusable(f"is over {_LONGEST} s long; cut it with a segments file")
        if not (frames := frame_count(len(samples))):
            return np.zeros((0, 1), int)
        rows = at_usual_shift(self._model(samples), self._model.frame_shift)
        return rows.take(np.arange(frames), axis=0, mode="clip")
