"""Running every node of a folder on this machine."""
