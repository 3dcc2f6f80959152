"""All sensors of a network of rounds and their gateway, without a radio.

The packets are made and the replies are opened by the sensors' own code.
"""

import os
import struct
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..binding import CDirectory, _linux  # type: ignore[attr-defined]
from ..binding.wired import Outcome
from ..keygen import Keyring
from ..model.directory import Role
from ..model.errors import SphinxnetError

READING_SIZE = 24

_HEADER = struct.Struct("!BBIIBBII")
_TICKET = struct.Struct("!HBI8s")
_VERSION, _REQUEST, _MESSAGE = 2, 1, 1
_ffi, _lib = _linux.ffi, _linux.lib


def _check(result: int) -> None:
    if result:
        raise SphinxnetError(_ffi.string(_lib.sphinx_strerror(result)).decode())


class Crowd:
    def __init__(self, keyring: Keyring) -> None:
        _check(_lib.sphinx_crypto_init())
        self._keyring, self._directory = keyring, keyring.directory
        self._in_c = CDirectory(_ffi, self._directory)
        self._members = list(self._directory.having(Role.CLIENT))
        self._mix_keys = _ffi.new("sphinx_mix_keys_t[]", len(self._members))
        self._hop_keys = _ffi.new("sphinx_hop_keys_t[]", len(self._members))
        self._each(self._share_keys)

    def request(self, start: int) -> bytes:
        """The gateway's batch of that round, with a reading from each sensor."""
        round_, directory = self._round(start), self._directory
        key_set = b"".join(directory.key_set(start // directory.params.key_period_s) or ())

        def entry(index: int) -> bytes:
            member, reading = self._members[index], os.urandom(READING_SIZE // 2).hex().encode()
            submission = _ffi.new("uint8_t[]", _lib.sphinx_submission_size(round_))
            data = _ffi.from_buffer("uint8_t[]", reading)
            record = _ffi.new("sphinx_record_t *", ([os.urandom(7)], 0, _MESSAGE, len(data), data))
            _lib.sphinx_record_write(record, _lib.sphinx_submission_records(round_, submission))
            keys = self._mix_keys + index, submission, self._hop_keys + index
            _check(_lib.sphinx_submission_seal(round_, member.id, key_set, *keys))
            return member.id.to_bytes(2) + b"\0" + bytes(submission)

        sizes = 0, len(self._members)
        header = _HEADER.pack(_VERSION, _REQUEST, start, directory.serial, 0, 0, *sizes)
        return b"".join([header, *self._each(entry)])

    def acknowledged(self, response: bytes) -> int:
        """The sensors that find a valid reply and a valid ticket in the last request's response."""
        _, _, start, _, outcome, _, tickets, count = _HEADER.unpack_from(response)
        if outcome != Outcome.TAKEN or tickets != count:
            raise SphinxnetError(f"the round was lost: {Outcome(outcome).name.lower()}")
        round_, later = self._round(start), self._round(start + 2 * self._directory.params.round_s)
        replies = _HEADER.size + tickets * _TICKET.size
        size = (len(response) - replies) // count

        def is_content(index: int) -> bool:
            _, kind, mark, value = _TICKET.unpack_from(
                response, _HEADER.size + index * _TICKET.size
            )
            ticket = _ffi.new("sphinx_ticket_t *", ((mark, kind), value))
            reply = _ffi.new(
                "uint8_t[]", response[replies + index * size : replies + (index + 1) * size]
            )
            content = _ffi.new("sphinx_reply_t *")
            return bool(
                _lib.sphinx_ticket_check(later, self._mix_keys + index, ticket)
                and not _lib.sphinx_round_reply_open(round_, self._hop_keys + index, reply, content)
            )

        return sum(map(is_content, range(count)))

    def _round(self, start: int) -> Any:
        round_ = _ffi.new("sphinx_round_t *")
        _check(_lib.sphinx_round_init(round_, self._in_c.pointer, start))
        return round_

    def _share_keys(self, index: int) -> bytes:
        key, suite = _ffi.new("psa_key_id_t *"), self._directory.params.suite
        _check(_lib.sphinx_key_import(suite, self._keyring.keys[self._members[index].name], key))
        for place, mix in enumerate(self._directory.cascade[:-1]):
            ends = _lib.SPHINX_MEMBER_MIX, key[0], mix.public_key
            _check(
                _lib.sphinx_member_key(self._in_c.pointer, *ends, self._mix_keys[index].of[place])
            )
        _lib.sphinx_key_destroy(key[0])
        return b""

    def _each(self, work: Callable[[int], bytes]) -> list[bytes]:
        """For each member, on all cores."""
        cores, count = len(os.sched_getaffinity(0)), len(self._members)
        shares = [range(count * n // cores, count * (n + 1) // cores) for n in range(cores)]
        with ThreadPoolExecutor(cores) as pool:
            return list(pool.map(lambda share: b"".join(map(work, share)), shares))
