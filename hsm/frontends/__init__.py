"""From samples to what a model's Gaussians read. `base` has the interface, `table` the kinds."""
