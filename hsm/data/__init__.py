"""Data directories and lexicons."""
