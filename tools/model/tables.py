"""The sizes of an engine's tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tables:
    """Entries in each table. modules/sphinx/include/sphinx/config.h says what they limit."""

    pool: int
    recent: int
    tags: int
    ids: int
    answers: int
    messages: int
    reply_keys: int
    clients: int = 0
    """Unless 0, a cascade sizes the tables above itself, for so many clients."""
    transfers: int = 8
    assemblies: int = 64
    message_max: int = 8192
    """These three take memory only in a network with long messages."""
    staged_bytes: int = 8192
