"""A finished experiment, and what a linguist does with it."""
