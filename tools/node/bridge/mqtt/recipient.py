"""Publishes items, a window at a time.

With QoS 2 an item is first handed over, which the broker recognises if it comes again, and then
released. The spool notes the release before it is sent. So whichever side is cut off, the next
connection goes on from there, as long as the broker has kept the session.
"""

import logging
import ssl
from collections.abc import Sequence

from ..config import Config
from ..spool.recipient import ACCIDENTAL, DELIBERATE, Doubt, Outage, Outcome, Refusal
from ..spool.store import Item, Spool
from ..url import Url
from . import packets
from .connection import Broken, Broker, Closed, Connection

WINDOW_MAX = 256
"""A broker that loses its session may publish so many twice."""
_TAKEN = b""
_IDS = 0xFFFF
_PACKET_TOO_LARGE, _PAYLOAD_INVALID = 0x95, 0x99
_ID_IN_USE, _QUOTA_EXCEEDED = 0x91, 0x97
_ABOUT_A_PUBLISH = {0x83, 0x87, 0x90, _PACKET_TOO_LARGE, _PAYLOAD_INVALID}
"""The reasons of a DISCONNECT that one message can have caused."""
_log = logging.getLogger("sphinxnet")


class MqttRecipient:
    def __init__(
        self, url: Url, topic: str, config: Config, tls: ssl.SSLContext | None, spool: Spool
    ) -> None:
        self._broker = Broker(url, config, tls, f"sphinxnet{spool.name}")
        self._topic, self._spool = topic, spool
        self._connection: Connection | None = None
        self._told = ""

    @property
    def window(self) -> int:
        return min(self._connection.terms.window, WINDOW_MAX) if self._connection else 1

    async def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    async def check(self) -> Outage | None:
        try:
            connection = await self._connected()
            if connection.needs_ping:
                await connection.ping()
            if not connection.terms.retains:
                self._spool.forget_announcements()
        except BaseException as error:
            self._hang_up()
            if not isinstance(error, Broken):
                raise
            return Outage(str(error))
        return None

    async def offer(self, items: Sequence[Item]) -> list[Outcome]:
        if outage := await self.check():
            return [outage] * len(items)
        assert self._connection
        outcomes: dict[int, Outcome] = {}
        rest: Outcome = Outage("its window has shrunk")
        # Items that are too far apart could have the same packet id.
        window = [item for item in items[: self.window] if item.number - items[0].number < _IDS]
        try:
            await self._publish(self._connection, window, outcomes)
        except BaseException as error:
            self._hang_up()
            if not isinstance(error, Broken):
                raise
            rest = _after_break(error)
        return [outcomes.get(item.number, rest) for item in items]

    def _hang_up(self) -> None:
        if self._connection:
            self._connection.abort()
        self._connection = None

    async def _connected(self) -> Connection:
        old = self._connection
        if old and not old.ended and not self._is_spent(old):
            return old
        await self.close()
        connection = await Connection.open(self._broker)
        if self._is_spent(connection):
            connection.close()
            (await Connection.open(self._broker, clean=True)).close()
            connection = await Connection.open(self._broker)
            connection.terms = connection.terms._replace(has_session=False)
        self._connection = connection
        if not connection.terms.has_session:
            self._spool.note_not_at_broker(self._spool.at_broker())
        self._spool.forget_announcements()  # the broker may have lost what it retained
        await connection.ping()  # a broker that is about to hang up does not count as back
        self._tell_of_limits(connection)
        return connection

    def _is_spent(self, connection: Connection) -> bool:
        """An old session is kept only for as long as it is needed. A broker that has restored it
        from its disk may hold items that are long done, which would fill its window for good."""
        return connection.terms.has_session and not self._spool.at_broker()

    def _tell_of_limits(self, connection: Connection) -> None:
        limit = ""
        if connection.terms.qos == 0:
            limit = "allows only QoS 0, so it cannot say that it refuses a message"
        elif connection.version == packets.V311:
            limit = "speaks only MQTT 3.1.1, so it cannot say that it refuses a message"
        if limit and limit != self._told:
            _log.warning("%s %s", self._broker.url, limit)
        self._told = limit

    async def _publish(
        self, connection: Connection, items: Sequence[Item], outcomes: dict[int, Outcome]
    ) -> None:
        """Fills in `outcomes` as they come, as the connection may break."""
        at_broker = self._spool.at_broker()
        to_release = [item for item in items if at_broker.get(item.number)]
        to_send = [item for item in items if not at_broker.get(item.number)]
        qos = min(self._broker.config.qos, connection.terms.qos)
        sent: dict[int, Item] = {}
        publishes = []
        for item in to_send:
            publish = self._encode(connection, item, qos, again=item.number in at_broker)
            if len(publish) > connection.terms.packet_max:
                outcomes[item.number] = _refused(_PACKET_TOO_LARGE)
            else:
                publishes.append(publish)
                sent[_packet_id(item)] = item
        self._spool.note_at_broker(sent.values(), released=False)
        connection.send(publishes)

        if qos == 0:
            await connection.ping()
            outcomes |= {item.number: _TAKEN for item in sent.values()}
        else:
            to_release += await self._await_receipts(connection, sent, outcomes)
        if to_release:
            await self._release(connection, sorted(to_release), outcomes)

    async def _await_receipts(
        self, connection: Connection, sent: dict[int, Item], outcomes: dict[int, Outcome]
    ) -> list[Item]:
        """Returns those that the broker holds until their release."""
        held = []
        while sent:
            packet = await connection.receive()
            if packet.kind in (packets.PUBACK, packets.PUBREC) and packet.id in sent:
                item = sent.pop(packet.id)
                if packet.reason >= packets.FAILURE:
                    outcomes[item.number] = _refused(packet.reason)
                    self._spool.note_not_at_broker([item.number])
                elif packet.kind == packets.PUBACK:
                    outcomes[item.number] = _TAKEN
                else:
                    held.append(item)
        return held

    async def _release(
        self, connection: Connection, items: Sequence[Item], outcomes: dict[int, Outcome]
    ) -> None:
        self._spool.note_at_broker(items, released=True)
        releasing = {_packet_id(item): item.number for item in items}
        connection.send(map(packets.release, releasing))
        while releasing:
            packet = await connection.receive()
            # An id that the broker does not know has been released on an earlier connection.
            if packet.kind == packets.PUBCOMP and packet.id in releasing:
                outcomes[releasing.pop(packet.id)] = _TAKEN

    def _encode(self, connection: Connection, item: Item, qos: int, *, again: bool) -> bytes:
        notes = {"key": item.key, "time": str(item.time)}
        return packets.publish(
            item.topic or self._topic,
            item.data,
            _packet_id(item),
            qos,
            retain=item.retain and connection.terms.retains,
            again=again,
            notes=notes if connection.version == packets.V5 else None,
        )


def _packet_id(item: Item) -> int:
    """The same in every run, and never 0."""
    return item.number % _IDS + 1


def _refused(reason: int) -> Outcome:
    text = packets.describe(reason)
    if reason in (_PACKET_TOO_LARGE, _PAYLOAD_INVALID):
        return Refusal(text)
    return Doubt(text, ACCIDENTAL if reason in (_ID_IN_USE, _QUOTA_EXCEEDED) else DELIBERATE)


def _after_break(error: Broken) -> Outcome:
    """For what was on its way. In MQTT 3.1.1, to hang up is a broker's only way to refuse."""
    if isinstance(error, Closed) and error.reason in _ABOUT_A_PUBLISH:
        return Doubt(str(error), DELIBERATE)
    if isinstance(error, Closed) and not error.reason:
        return Doubt(str(error), ACCIDENTAL)
    return Outage(str(error))
