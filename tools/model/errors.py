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
    try:
        return _REPR.repr(value)
    except ValueError:
        return "a number with too many digits"


class NoAnswer(SphinxnetError):
    """A message has arrived, but what its server's application answered has not come back."""

    def __init__(self, server: str, reason: str) -> None:
        causes = {
            "lost": "its answer was lost",
            "failed": "its handler failed",
            "late": "its handler took longer than answer_ms",
            "too_long": "its answer is longer than this node's message_size",
        }
        super().__init__(f"{server} has the message, but {causes[reason]}")
        self.reason = reason
