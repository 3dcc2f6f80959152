"""Experiments: the runner, the simulator, the observer and the report."""
