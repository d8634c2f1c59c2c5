"""The M-step: new models from statistics alone."""
