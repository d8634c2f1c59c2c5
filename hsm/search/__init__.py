"""Finding the places where something is said again."""
