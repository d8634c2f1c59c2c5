"""Times for the words and phones of transcripts."""
