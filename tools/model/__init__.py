"""What every tool shares: plans, directories, keys and frames. It runs no C and no node."""
