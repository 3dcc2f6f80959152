"""Experiments: one plan, one runner, and a platform for each kind of node."""
