"""A draft of untranscribed speech, letter by letter, learned from the transcribed."""
