"""An EXP folder: its paths, what each stage reads and writes, and what depends on what."""
