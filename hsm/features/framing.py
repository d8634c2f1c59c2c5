"""How audio is cut into frames. Frame i is centred on 10i + 5 ms."""

SAMPLE_RATE = 16_000
FRAME_SHIFT = 160
FRAME_LENGTH = 400
FFT_SIZE = 512


def frame_count(samples: int) -> int:
    return (samples + FRAME_SHIFT // 2) // FRAME_SHIFT
