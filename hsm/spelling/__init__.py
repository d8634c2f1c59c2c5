"""From transcripts as people type them to words, letters and phones."""
