"""The baselines that quantise each frame on its own: the VQ-VAE and k-means."""
