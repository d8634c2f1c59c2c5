"""From audio to the features that a model reads."""
