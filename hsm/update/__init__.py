"""The M-step: new models from statistics alone. `base` has the interface, `table` the kinds."""
