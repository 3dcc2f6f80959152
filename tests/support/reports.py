"""A healthy first mix of an office, and each thing that can be wrong with a node."""

from sphinxnet.node.status.problems import judge
from sphinxnet.node.status.report import Facts

NOW, ROUND_S = 1_800_000_030, 60
LAST = NOW - 30 - ROUND_S
DAY_S = 86_400


def rounds(*losses, through=12):
    """Rounds that got through, and then one for each (cause, node)."""
    kinds = [{"cause": "through", "packets_in": 200, "packets_out": 200}] * through
    kinds += [{"cause": cause, "at": at} for cause, at in losses]
    return [kind | {"start": LAST - ROUND_S * n} for n, kind in enumerate(kinds[::-1])][::-1]


def absent(*numbers, zone="floor-2", lasting=True):
    facts = {"zone": zone, "group": 8, "last_seen": LAST - 5 * ROUND_S, "lasting": lasting}
    return [facts | {"name": f"{zone}-{number}"} for number in numbers]


def spool(**facts):
    return {"messages": 0, "age_s": 0, "bytes": 0, "limit_bytes": 1 << 20, "full": False} | facts


def report(**changes):
    healthy = {
        "name": "mix-a",
        "roles": ["mix"],
        "kind": "rounds",
        "time": NOW,
        "serial": 1,
        "round_s": ROUND_S,
        "has_rounds": True,
        "min_batch": 50,
        "zones": {"floor-1": 67, "floor-2": 66, "floor-3": 67},
        "rounds": rounds(),
        "last_through": LAST,
        "hidden_among": {"message": 200, "message_is_exact": True, "stream": 11},
        "sees_members": True,
        "deadlines": [{"what": "directory", "at": NOW + 399 * DAY_S}],
    }
    return judge(Facts.model_validate(healthy | changes))


def _group(state):
    return [{"number": 8, "zone": "floor-2", "size": 11, "state": state}]


TROUBLES = {
    # the alert, the changed facts, and what the verdict has to name
    "stopped": ("SphinxNodeDown", {"running": False}, "mix-a is stopped"),
    "dead mix": (
        "SphinxRoundsMissed",
        {"rounds": rounds(*2 * [("no_response", "mix-b")])},
        "mix-b does not answer",
    ),
    "every other round late": (
        "SphinxRoundsMissed",
        {"rounds": rounds(("too_late", "server-1"), ("through", ""), ("too_late", "server-1"))},
        "too late at server-1",
    ),
    "stale": ("SphinxRoundsMissed", {"time": NOW + 420}, "has not closed a round"),
    "small batch": (
        "SphinxBatchTooSmall",
        {"rounds": rounds(*2 * [("too_small", "mix-a")])},
        "too few packets",
    ),
    "held back": (
        "SphinxGroupHeldBack",
        {"rounds": rounds(*2 * [("held_back", "")])},
        "group does not get through",
    ),
    "dead gateway": (
        "SphinxNodeSilent",
        {"silent_gateways": [{"name": "gateway-2", "last_seen": None, "lasting": True}]},
        "gateway-2",
    ),
    "dead server": ("SphinxNodeSilent", {"silent_servers": ["server-2"]}, "server-2"),
    "flat battery": (
        "SphinxMemberAbsent",
        {"absent": absent(7), "groups": _group("held_back")},
        "floor-2-7 in floor-2 is absent",
    ),
    "silent floor": (
        "SphinxZoneSilent",
        {"absent": absent(*range(1, 67))},
        "All 66 sensors of floor-2",
    ),
    "cheat": ("SphinxGroupShutOut", {"groups": _group("shut_out")}, "Group 8 in floor-2"),
    "overload": ("SphinxOverloaded", {"groups": _group("shed")}, "no time for 1 group"),
    "low battery": (
        "SphinxBatteryLow",
        {"low_batteries": [{"name": "floor-3-1", "zone": "floor-3"}]},
        "floor-3-1 in floor-3",
    ),
    "expiry": (
        "SphinxDirectoryExpiring",
        {"deadlines": [{"what": "directory", "at": NOW + 9 * DAY_S}]},
        "runs out in 9 days",
    ),
    "full spool": ("SphinxSpoolFilling", {"spool": spool(full=True)}, "is full"),
    "filling spool": ("SphinxSpoolFilling", {"spool": spool(bytes=950_000)}, "91% full"),
    "old spool": ("SphinxSpoolFilling", {"spool": spool(messages=1, age_s=600)}, "10 min"),
} | {
    fault: (alert, {"faults": {fault: "the cause"}}, "mix-a: the cause")
    for fault, alert in {
        "seed_missing": "SphinxSeedMissing",
        "seed_not_erased": "SphinxSeedNotErased",
        "directory_refused": "SphinxDirectoryRefused",
        "state_not_written": "SphinxHistoryNotWritten",
        "service_failing": "SphinxServiceFailing",
        "channel_full": "SphinxChannelFull",
        "messages_lost": "SphinxMessagesLost",
        "packets_dropped": "SphinxMessagesLost",
    }.items()
}
