import pytest

ROUNDS = {"clients": 3, "mixes": 2, "servers": 1, "gateways": 1}


@pytest.mark.parametrize(
    "tables",
    [
        {"network": {"message_size": 600}, "traffic": {"interval_s": 20, "duration_s": 40}},
        {
            "nodes": ROUNDS,
            "network": {"message_size": 600, "round_s": 10},
            "traffic": {"interval_s": 100, "duration_s": 200, "periodic": True},
        },
    ],
)
def test_the_simulator_carries_long_messages_over_a_lossy_channel(simulate, tables):
    traffic = tables["traffic"] | {"size": 600}
    result = simulate(**tables | {"traffic": traffic, "radio": {"frame_loss": 0.1}})
    assert {(m["outcome"], m["deliveries"], len(m["payload"])) for m in result.messages} == {
        ("acknowledged", "1", 600)
    }
    assert not [key for key in result if key.startswith("observer_")]
