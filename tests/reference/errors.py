"""The error for input that a node must refuse."""


class Rejected(Exception):
    """A packet or a directory breaks the protocol. The message says how."""
