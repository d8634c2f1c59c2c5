"""Pitch, formants and intensity, by the methods and with the defaults of Praat."""
