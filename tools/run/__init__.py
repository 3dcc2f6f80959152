"""Experiments: one plan, one runner, and a testbed for each kind of node."""
