"""The observer of rounds, against the general scoring and against what can be worked out."""

import math

import numpy as np
import pytest

from sphinxnet.lab.observer import rounds, score


def test_its_closed_form_is_the_general_scoring():
    source = np.random.default_rng(1)
    present = source.random((11, 11)) < 0.8
    carried = present & (source.random(present.shape) < 0.7)
    rows, senders = np.nonzero(carried)
    expected = score.score(present[rows] / present[rows].sum(axis=1, keepdims=True), senders)

    record = rounds.Record(present, carried)
    found = rounds.score(record)
    assert expected.summary["observer_linked_top1"]["5"] > 0.2
    for key, value in expected.summary.items():
        assert found[key] == pytest.approx(value, abs=2e-4)
    assert rounds.single(record, rows[7], senders[7]) == expected.rows[7]


def test_a_gap_in_a_stream_names_the_one_who_was_away():
    present = np.ones((30, 9), bool)
    present[12, 4] = False
    stream = np.zeros_like(present)
    stream[:, 4] = True
    blind = rounds.score(rounds.Record(present, stream & present))
    informed = rounds.score(rounds.Record(present, stream & present, due=stream))
    assert (blind["observer_stream_top1"], blind["observer_named_after"]) == (0.1111, None)
    assert (informed["observer_stream_top1"], informed["observer_named_after"]) == (1, 13)


def test_a_gap_for_which_nobody_was_away_counts_for_nothing():
    present = np.ones((30, 9), bool)
    carried = present.copy()
    carried[12] = False
    assert rounds.score(rounds.Record(present, carried, present))["observer_stream_top1"] == 0.1111


def test_a_stream_is_named_at_about_its_senders_first_absence():
    present = np.random.default_rng(1).random((1500, 100)) > 0.002
    found = rounds.score(rounds.Record(present, present, np.ones_like(present)))
    assert found["observer_named_after"] == pytest.approx(math.log(2) / 0.002, rel=0.25)
