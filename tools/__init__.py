"""A Sphinx mix network for RIOT devices: keys, Linux nodes, experiments and benchmarks."""
