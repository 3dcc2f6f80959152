"""The exceptions that the command line shows without a traceback."""


class SphinxnetError(Exception):
    """A fault that the user can mend. The message names the cause."""


class Discarded(SphinxnetError):
    """A message was not acknowledged. It may still have arrived."""
