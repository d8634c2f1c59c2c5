"""Runs a wav2vec 2.0, HuBERT or WavLM model, through transformers."""

import numpy as np
import torch

from hsm.device import any_lengths, torch_device
from hsm.errors import HsmError
from hsm.extras import needing
from hsm.features.framing import FRAME_SHIFT, SAMPLE_RATE, frame_count
from hsm.features.windows import STEP

with needing("pretrained"):
    import transformers

_WINDOW_STEPS = 1000  # of the model's frames, 20 s; attention costs the square of this
_CONTEXT_STEPS = 100  # more on each side, so that no frame lies at a window's edge


class PretrainedLayer:
    """Layer 0 is the input of the first transformer block, and layer N the output of the N-th."""

    def __init__(self, name: str, layer: int, device: str) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._layer, self._device = layer, torch_device(device)
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            self._prepare = transformers.Wav2Vec2FeatureExtractor.from_pretrained(name)
            self._model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
        except (OSError, ValueError) as error:
            raise HsmError(
                f"{name}: cannot be loaded ({str(error).splitlines()[0].rstrip('.')}); "
                "give a model's name on the Hugging Face hub, or the folder that holds it"
            ) from None
        # Later blocks are not run. Some models normalise their last one's output, so keep a spare.
        del self._model.encoder.layers[max(layer + config.do_stable_layer_norm, 1) :]
        self._model.to(self._device).eval()
        strides = np.cumprod([1, *config.conv_stride])
        self._stride = int(strides[-1])
        self._overhang = int(1 + (np.array(config.conv_kernel) - 1) @ strides[:-1]) - self._stride

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """One row for each 10 ms: that of the model's frame which holds its centre."""
        centres = np.arange(frame_count(len(samples))) * FRAME_SHIFT + FRAME_SHIFT // 2
        if not len(centres):
            return np.zeros((0, 0), np.float32)
        steps = centres[-1] // self._stride + 1
        values = self._prepare(samples, sampling_rate=SAMPLE_RATE)["input_values"][0]
        padded = np.pad(values, (self._overhang // 2, self._stride + self._overhang))
        parts = []
        for first in range(0, steps, _WINDOW_STEPS):
            start = max(first - _CONTEXT_STEPS, 0)
            end = min(first + _WINDOW_STEPS + _CONTEXT_STEPS, steps)
            hidden = self._hidden(
                padded[start * self._stride : end * self._stride + self._overhang]
            )
            parts.append(hidden[first - start :][:_WINDOW_STEPS].cpu().numpy())
        return np.concatenate(parts)[centres // self._stride]

    def rows(self, samples: np.ndarray) -> np.ndarray:
        """Of one window, each normalised. Row j is centred at 20j ms."""
        values = self._prepare(np.pad(samples, (0, 1)), sampling_rate=SAMPLE_RATE)["input_values"][
            0
        ]
        hidden = self._hidden(np.pad(values, (self._stride + self._overhang) // 2))
        nearest = (np.arange(len(samples) // STEP + 1) * STEP / self._stride).round().astype(int)
        normalised = torch.nn.functional.layer_norm(hidden, hidden.shape[1:]).cpu().numpy()
        return normalised.take(nearest, axis=0, mode="clip")

    @torch.inference_mode()
    @any_lengths()
    def _hidden(self, window: np.ndarray) -> torch.Tensor:
        inputs = torch.from_numpy(window)[None].to(self._device)
        return self._model(inputs, output_hidden_states=True).hidden_states[self._layer][0]
