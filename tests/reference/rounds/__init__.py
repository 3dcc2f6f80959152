"""docs/rounds.md and docs/cascade.md in plain Python, written from those pages alone."""
