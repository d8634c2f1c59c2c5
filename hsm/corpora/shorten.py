"""Headerless audio compressed with Shorten, as in GlobalPhone."""

import tempfile
from pathlib import Path

import numpy as np

from hsm.corpora.recordings import RATE, read_recording

# FFmpeg decodes a bare Shorten stream only inside a SPHERE file.
_SPHERE_HEADER = f"""NIST_1A
   1024
channel_count -i 1
sample_rate -i {RATE}
sample_n_bytes -i 2
sample_coding -s26 pcm,embedded-shorten-v2.00
end_head
""".ljust(1024).encode()


def read_shorten(path: Path) -> np.ndarray:
    """The file must hold 16-bit mono at RATE."""
    with tempfile.NamedTemporaryFile(suffix=".sph") as sphere:
        sphere.write(_SPHERE_HEADER + path.read_bytes())
        sphere.flush()
        return read_recording(Path(sphere.name))
