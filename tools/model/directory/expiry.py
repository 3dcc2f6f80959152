"""Telling operators in time that a directory, and with it the packet keys, will run out."""

from datetime import UTC, datetime

from .model import Directory

WARNING_S = 31 * 86_400


def moment(unix_s: int) -> str:
    return datetime.fromtimestamp(unix_s, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def expiry_warning(directory: Directory, now: float) -> str | None:
    """None while more than a month is left."""
    if directory.routes.expires - now > WARNING_S:
        return None
    expires = directory.routes.expires
    what = "the directory and its packet keys" if directory.rounds else "the directory"
    tense = "will run" if now < expires else "ran"
    return f"{what} {tense} out at {moment(expires)}: run `sphinxnet directory renew`"
