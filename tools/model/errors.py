"""The exceptions that the command line shows without a traceback."""

import reprlib

_REPR = reprlib.Repr()
_REPR.maxstring = _REPR.maxother = 80
_REPR.maxlevel = 2


class SphinxnetError(Exception):
    """A fault that the user can mend. The message names the cause."""


class Discarded(SphinxnetError):
    """A message was not acknowledged. It may still have arrived."""


def brief(value: object) -> str:
    """A user's value, quoted and cut to what an error line can bear."""
    return _REPR.repr(value)
