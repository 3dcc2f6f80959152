"""`sphinxnet bench --linux`, on few packets. The figures themselves are for the benchmark."""

import os

from rich.console import Console

from sphinxnet.bench import linux, tables


def test_each_kind_of_mix_is_measured_beside_its_baseline(monkeypatch):
    monkeypatch.setattr(
        os, "sched_getaffinity", lambda _, real=os.sched_getaffinity: {min(real(0))}
    )
    figures = list(linux.measure(300))

    assert [(row.mix, row.cores, row.packets) for row in figures] == [
        ("continuous", 1, 300),
        ("cascade", 1, 300),
    ]
    # Each packet takes the baseline's two multiplications, so far less is a fault in counting.
    assert all(row.times_baseline > 0.3 for row in figures)
    console = Console(record=True, width=80)
    console.print(tables.linux(figures))
    assert console.export_text().splitlines()[-1].split()[:3] == ["cascade", "1", "300"]
