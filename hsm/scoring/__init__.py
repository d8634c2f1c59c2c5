"""Scores of discovered units against a reference alignment."""
