"""`sphinxnet bench --linux`, on few packets. The figures themselves are for the benchmark."""

from rich.console import Console

from sphinxnet.bench import linux, tables
from support.services import program


def test_each_kind_of_node_is_measured_and_a_whole_round_is_published():
    program("mosquitto")
    figures = linux.measure(200, round_s=5)

    nodes = ["continuous mix", "mix-1", "mix-2", "mix-3", "server", "server, spool and MQTT"]
    assert [(row.node, row.packets) for row in figures.rows] == [(node, 200) for node in nodes]
    # The fastest multiplications take a tenth of the baseline, so less is a fault in counting.
    assert all(row.times_baseline > 0.05 for row in figures.rows)
    assert [(r.acknowledged, r.published) for r in figures.rounds] == [(200, None), (200, 200)]
    console = Console(record=True, width=80)
    console.print(tables.linux(figures), tables.whole_cascade(figures))
    assert console.export_text().splitlines()[-1].split()[:2] == ["200", "200"]
