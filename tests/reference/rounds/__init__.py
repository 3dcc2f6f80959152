"""rounds.md and cascade.md of docs/specs in plain Python, written from those pages alone."""
