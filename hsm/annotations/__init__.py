"""Praat and ELAN files: their tiers, and copies with the units added."""
