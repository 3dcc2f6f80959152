"""An answer goes to its sender, or its loss is told."""

import pytest

from sphinxnet.binding import AnswerStatus


@pytest.mark.parametrize("waiting", [True, False])
def test_a_known_id_with_other_data_gets_no_answer(make, waiting):
    rig = make(link_tries=1, delay_ms=0)
    server, outsider = rig.boot("server-1"), rig.outsider
    server.engine.receive(lambda *_: True)
    (first, reply_keys), (second, other) = (
        outsider.create(["server-1"], outsider.message(data, message_id=b"same id"))
        for data in (b"mine", b"yours")
    )

    rig.through("server-1", first, 0)
    noise = rig.through("server-1", second, 0) if waiting else []
    server.engine.reply(b"same id", b"secret")
    rig.run(0)
    assert outsider.read_reply(reply_keys, rig.packets()[-1].data).data == b"secret"
    noise = noise or rig.through("server-1", second, 0)

    assert outsider.read_reply(other, noise[0]) is None
    assert (server.drops, server.received) == ({"id_clash": 1}, ["mine"])


@pytest.mark.parametrize("first_reply_lost", [False, True])
@pytest.mark.parametrize("status", [AnswerStatus.COMPLETE, AnswerStatus.FAILED, AnswerStatus.LATE])
def test_the_sender_learns_why_there_is_no_answer(make, status, first_reply_lost):
    rig = make(link_tries=1).boot_all()
    server = rig["server-1"]

    def receive(message_id, _):
        if status == AnswerStatus.FAILED:
            server.engine.reply_failed(message_id)
        return status == AnswerStatus.LATE

    server.engine.receive(receive)
    lost = [None] if first_reply_lost else []
    rig.tamper = lambda d: lost.pop() if lost and d.source == "server-1" else d.data
    results = rig.send()
    rig.run(120)

    assert [(r.acknowledged, r.answer, r.answer_status) for r in results] == [(True, b"", status)]
    told = [line.split(": ", 2)[2] for line in rig["client-1"].lines if "reply empty" in line]
    assert told == ([f"reply empty: {status.name.lower()}"] if status else [])


def test_an_answer_that_is_no_longer_cached_is_told_as_lost(make):
    rig = make(link_tries=1, delay_ms=0).boot_all(answers=1)
    server = rig["server-1"].engine
    server.receive(lambda message_id, data: server.reply(message_id, data) or True)
    lost = [None]
    rig.tamper = lambda d: lost.pop() if lost and d.source == "server-1" else d.data

    first = rig.send(b"one")
    rig.run(1)
    second = rig.send(b"two")
    rig.run(120)

    assert (first[0].answer, first[0].answer_status) == (b"", AnswerStatus.LOST)
    assert (second[0].answer, second[0].answer_status) == (b"two", AnswerStatus.COMPLETE)
