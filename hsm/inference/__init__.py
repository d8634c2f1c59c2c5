"""The E-step and decoding, in numpy and numba. Nothing here imports torch."""
