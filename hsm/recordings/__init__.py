"""From a folder of recordings to utterances, and from their units back to the recordings."""
