"""docs/rounds.md in plain Python: the packet, the reply, the keys and the datagrams."""
