"""No hop processes a packet twice, whatever happens to its tables, its power or its clock."""

import itertools

import pytest

from support.rig import flip

_serial = itertools.count()


@pytest.fixture
def rig(make):
    return make(link_tries=1, delay_ms=0)


def fresh(rig, **options):
    return rig.outsider.create(["mix-1"], **options)[0]


def passes(rig, packet):
    """The payload is changed, so that the packet is not just taken for a repeat."""
    return bool(rig.through("mix-1", packet[:-4] + next(_serial).to_bytes(4), 0))


def test_another_encoding_of_alpha_is_a_replay(rig):
    mix = rig.boot("mix-1")
    packet = fresh(rig)
    assert passes(rig, packet)
    assert not passes(rig, flip(packet, 255))
    assert mix.drops == {"replay": 1}


def test_a_full_table_refuses_and_forgets_nothing(rig):
    """Katzenpost: a full replay filter panicked."""
    mix = rig.boot("mix-1", tags=8)
    packets = [fresh(rig) for _ in range(20)]
    assert [passes(rig, packet) for packet in packets] == [True] * 8 + [False] * 12
    assert not any(passes(rig, packet) for packet in packets)
    assert mix.drops == {"replay": 8, "tags_full": 24}
    rig.run(rig.params.epoch_s)
    assert passes(rig, fresh(rig))


def test_bad_macs_use_no_tags(rig):
    mix = rig.boot("mix-1", tags=2)
    assert not any(passes(rig, flip(fresh(rig), 300)) for _ in range(20))
    assert passes(rig, fresh(rig))
    assert mix.stats["tags_max"] == 1


@pytest.mark.parametrize("uptime_ms", [0, 2**31 - 5000, 2**32 - 5000, 2**63 // 2])
def test_a_packet_is_refused_at_every_later_time(make, uptime_ms):
    rig = make(link_tries=1, delay_ms=0, uptime_ms=uptime_ms)
    mix = rig.boot("mix-1")
    packet = fresh(rig)
    assert passes(rig, packet)
    for _ in range(40):
        rig.run(7)
        assert not passes(rig, packet)
        assert passes(rig, fresh(rig))
    assert set(mix.drops) == {"replay", "wrong_epoch", "bad_mac"}


def test_only_the_current_and_the_previous_epoch_pass(rig):
    mix = rig.boot("mix-1")
    now = rig.outsider.epoch()
    verdicts = [passes(rig, fresh(rig, epoch=now + offset)) for offset in (-2, -1, 0, 1)]
    assert verdicts == [False, True, True, False]
    assert mix.drops == {"wrong_epoch": 2}


def test_stop_and_start_keep_the_tags(rig):
    mix = rig.boot("mix-1")
    packet = fresh(rig)
    assert passes(rig, packet)
    mix.ask("sphinx stop")
    mix.ask("sphinx start")
    assert not passes(rig, packet)
    assert passes(rig, fresh(rig))


@pytest.mark.parametrize("after_s", [0, 29, 31, 39, 41, 89])
@pytest.mark.parametrize(("before_ms", "after_ms"), [(0, 0), (0, -10_000), (10_000, 0)])
def test_a_reboot_lets_no_old_packet_through(rig, after_s, before_ms, after_ms):
    """nym 5682: the replay memory was lost on a restart."""
    rig.boot("mix-1", offset_ms=before_ms)
    rig.run(after_s)
    packet = fresh(rig)
    assert passes(rig, packet)
    mix = rig.boot("mix-1", unused=False, offset_ms=after_ms)
    assert "refusing packets for" in mix.ask("sphinx status")
    for _ in range(28):
        assert not passes(rig, packet)
        rig.run(5)
    assert "refusing" not in mix.ask("sphinx status")
    assert passes(rig, fresh(rig))


@pytest.mark.parametrize("behind_s", [35, 120, 86_400])
def test_correcting_the_time_after_a_reboot_revives_nothing(rig, behind_s):
    rig.boot("mix-1")
    packet = fresh(rig)
    assert passes(rig, packet)
    mix = rig.boot("mix-1", unused=False, offset_ms=-1000 * behind_s)
    rig.run(1)
    mix.ask(f"sphinx time {rig.unix_ms // 1000}")
    assert "refusing packets for 39 s" in mix.ask("sphinx status")
    assert not passes(rig, packet)
    rig.run(40)
    assert passes(rig, fresh(rig))


def test_status_says_how_long_a_reboot_refuses(rig):
    mix = rig.boot("mix-1", unused=False)
    assert "refusing packets for 40 s" in mix.ask("sphinx status")
    rig.run(39)
    assert not passes(rig, fresh(rig))
    rig.run(1)
    assert passes(rig, fresh(rig))
    assert mix.drops == {"restarted": 1}


def test_a_clock_that_is_set_back_revives_nothing(rig):
    mix = rig.boot("mix-1")
    old = fresh(rig)
    assert passes(rig, old)
    rig.run(91)  # one second after its epoch's tags have gone
    assert not passes(rig, old)
    now_s = rig.unix_ms // 1000
    assert mix.ask(f"sphinx time {now_s - 9}") == f"sphinx: time: {now_s}"
    assert not passes(rig, old)
    assert passes(rig, fresh(rig))
    for step_s in (40, 91, 86_400, 91, 0):
        assert mix.ask(f"sphinx time {now_s - step_s}") == f"sphinx: time: {now_s - step_s}"
        assert not passes(rig, old)


def test_a_clock_that_is_set_forward_revives_nothing(rig):
    mix = rig.boot("mix-1")
    packet = fresh(rig)
    assert passes(rig, packet)
    for step_s in (60, 120, 86_400):
        mix.ask(f"sphinx time {rig.unix_ms // 1000 + step_s}")
        assert not passes(rig, packet)
