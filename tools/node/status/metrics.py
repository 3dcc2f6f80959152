"""A node's report and counters in Prometheus's text, too coarse to tell of one packet."""

from collections.abc import Iterator, Mapping

from prometheus_client import generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    InfoMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from .report import Cause, GroupState, Report

HEADERS = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
STEP = 16

_STEPPED = (
    *("accepted", "sent", "retransmitted", "acknowledged", "discarded", "late_replies"),
    *("decoys_sent", "decoys_acknowledged", "decoys_received", "delivered", "copies"),
    "tunnel_answered",
)
"""They tell a message from a decoy, which nobody on the wire can."""
_HIDDEN = ("version", "pool", "in_flight_max", "rtt_min_ms", "rtt_mean_ms", "rtt_max_ms")
_GAUGES = {
    "pool_max": ("pool_peak_packets", "Most packets held at once"),
    "tags_max": ("epoch_peak_packets", "Most packets accepted in one epoch"),
    "keys_left_s": ("keys_left_seconds", "Until the node has no packet key"),
    "directory_left_s": ("directory_left_seconds", "Until the directory expires"),
    "groups_held": ("groups_held", "Groups that an absent member kept out of the last round"),
    "groups_shut_out": ("groups_shut_out", "Groups that are left out for spoiling a sum"),
    "groups_shed": ("groups_shed", "Groups for which the last round had no time"),
    "routers": ("routers", "Border routers that the gateway serves"),
    "batch_in": ("batch_in_packets", "Packets that came in the last batch"),
    "batch_out": ("batch_out_packets", "Packets of the last batch that went on"),
    "last_round": ("last_round_timestamp_seconds", "Start of the last round that had a batch"),
    "spool_messages": ("spool_messages", "Messages that the service has yet to take"),
    "spool_age_s": ("spool_age_seconds", "Of the oldest of those"),
    "spool_bytes": ("spool_bytes", "The room that they take"),
    "spool_limit_bytes": ("spool_limit_bytes", "The room that they may take"),
    "senml_names": ("senml_names", "Pairs of a zone and a name that --decode has seen"),
}


def render(report: Report, stats: Mapping[str, int]) -> bytes:
    return generate_latest(_Snapshot(report, stats))


class _Snapshot(Collector):
    def __init__(self, report: Report, stats: Mapping[str, int]) -> None:
        self._report, self._stats = report, dict(stats)
        for deadline in report.deadlines:
            if deadline.what == "directory":
                self._stats["directory_left_s"] = max(0, deadline.at - report.time)

    def collect(self) -> Iterator[Metric]:
        yield from _node(self._report)
        if self._report.has_rounds:
            yield from _rounds(self._report)
        if self._report.sees_members:
            yield from _members(self._report)
        yield from _counters(self._stats)


def _node(report: Report) -> Iterator[Metric]:
    labels = {"name": report.name, "roles": ",".join(report.roles)}
    labels["kind"] = "rounds" if report.kind == "rounds" else "continuous"
    yield InfoMetricFamily("sphinxnet_node", "Which node this is", labels)
    yield _gauge("running", "0 after `sphinx stop`", report.running)
    yield _gauge("directory_serial", "Of the directory in use", report.serial)
    names = ["node", "kind", "level", "subject", "cause"]
    problems = GaugeMetricFamily("sphinxnet_problem", "What `sphinxnet status` says", labels=names)
    for each in report.problems:
        problems.add_metric([report.name, each.kind, each.level, each.subject, each.cause], 1)
    yield problems


def _rounds(report: Report) -> Iterator[Metric]:
    yield _gauge("round_seconds", "The length of a round or a period", report.round_s)
    yield _gauge("min_batch_packets", "The fewest that the mixes pass on", report.min_batch)
    if report.last_through:
        text = "Start of the last round that got through"
        yield _gauge("last_through_timestamp_seconds", text, report.last_through)
    lost = CounterMetricFamily("sphinxnet_rounds_lost", "Lost rounds, by cause", labels=["cause"])
    for cause in Cause:
        if cause != Cause.THROUGH:
            lost.add_metric([cause], report.lost.get(cause, 0))
    yield lost
    if hiding := report.hidden_among:
        text = "How many senders hide one, at least"
        hidden = GaugeMetricFamily("sphinxnet_hidden_among_senders", text, labels=["what"])
        hidden.add_metric(["stream"], hiding.stream)
        if hiding.message:
            hidden.add_metric(["message"], hiding.message)
        yield hidden


def _members(report: Report) -> Iterator[Metric]:
    text = "Members that missed the last round"
    absent = GaugeMetricFamily("sphinxnet_members_absent", text, labels=["zone"])
    for zone in report.zones:
        absent.add_metric([zone], sum(member.zone == zone for member in report.absent))
    yield absent
    yield _gauge("batteries_low", "Members that say so", len(report.low_batteries))
    groups = GaugeMetricFamily("sphinxnet_groups", "Groups in trouble", labels=["state"])
    for state in GroupState:
        groups.add_metric([state], sum(group.state == state for group in report.groups))
    yield groups


def _counters(stats: Mapping[str, int]) -> Iterator[Metric]:
    drops = CounterMetricFamily("sphinxnet_dropped", "Drops, by reason", labels=["reason"])
    for name, value in stats.items():
        if name.startswith("drop_"):
            drops.add_metric([name.removeprefix("drop_")], value)
        elif name in _GAUGES:
            yield _gauge(*_GAUGES[name], value)
        elif name == "radio_ms":
            yield CounterMetricFamily("sphinxnet_radio_seconds", "Radio time", value // 1000)
        elif name not in _HIDDEN:
            step = STEP if name in _STEPPED else 1
            text = f"{name} of `sphinx stats`" + (f", in steps of {step}" if step > 1 else "")
            yield CounterMetricFamily(f"sphinxnet_{name}", text, value - value % step)
    yield drops


def _gauge(name: str, text: str, value: float) -> Metric:
    return GaugeMetricFamily(f"sphinxnet_{name}", text, value)
