"""Plans: those that the project ships, as users save them, and wrong ones."""

import re
from pathlib import Path

import pytest

from sphinxnet.lab.run import faults
from sphinxnet.lab.run.limits import check_amount
from sphinxnet.lab.sim import long_run
from sphinxnet.model.directory import Role
from sphinxnet.model.errors import SphinxnetError
from sphinxnet.model.plan import Plan, Study

ROOT = Path(__file__).parents[2]
NODES = "[nodes]\nclients = 2\nmixes = 3\nservers = 1\n"
FREE = '[network]\nrouting = "free"\n'
LISTED = "".join(
    f'[[nodes]]\nname = "{name}"\nroles = ["client", "mix", "server"]\n' for name in "abc"
)


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "plan.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return Study.load(path)

    return load


@pytest.mark.parametrize("path", sorted(ROOT.glob("experiments/*.toml")), ids=lambda p: p.name)
def test_each_experiment_loads_and_runs_its_first_seconds(path, simulate):
    study = Study.load(path)
    for point in study.points:
        faults.check(point.plan)
        (long_run.check if "--on model" in path.read_text() else check_amount)(point.plan)
    assert len({point.plan.model_dump_json() for point in study.points}) == len(study.points)

    tables = study.points[0].plan.model_dump(exclude_unset=True)
    tables["traffic"] |= {"duration_s": 10, "burst_s": 0}
    if study.plan.rounds or study.points[0].plan.params.cascade:
        tables |= {"nodes": {"clients": 2, "mixes": 3, "servers": 1}, "faults": {}}
        tables["traffic"]["interval_s"] = 10
    run = simulate(**tables)
    assert run["complete"] and run["acknowledged"] == run["offered"] > 0


@pytest.mark.parametrize(
    ("network", "cascade"),
    [
        ("", True),
        ('preset = "Private"', True),
        ('routing = "cascade"\ndelay_ms = 5', True),
        ("timeout_ms = 9000", True),
        ('routing = "FREE"', False),
        ("delay_ms = 500", False),
        ("cover_s = 0", False),
        ('preset = "low-latency"', False),
        ("round_s = 60", False),
    ],
)
def test_the_routing_is_a_cascade_unless_the_plan_implies_otherwise(load, network, cascade):
    assert load(f"{NODES}[network]\n{network}").plan.params.cascade == cascade


def test_the_published_topologies():
    def roles(name):
        plans = [point.plan for point in Study.load(ROOT / "experiments" / name).points]
        return [tuple(map(plan.count, (Role.CLIENT, Role.MIX, Role.SERVER))) for plan in plans]

    assert roles("client-mix-server.toml") == [(18, 36, 9)]
    assert roles("client-server.toml") == [(18, 45, 45)]
    assert roles("mesh.toml") == roles("mesh-udp.toml") == [(n, n, n) for n in range(10, 61, 10)]


def test_the_manuals_examples(load):
    plan, *_, sweep = re.findall(
        r"```toml\n(.*?)```", (ROOT / "docs/reference/plans.md").read_text(), re.S
    )
    study = load(plan + sweep)
    assert study.seeds * len(study.points) == 18
    assert [(point.plan.radio.frame_loss, point.plan.params.cascade) for point in study.points] == [
        (loss, cascade) for loss in (0, 0.05, 0.1) for cascade in (True, False)
    ]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: "\n\n" + text.replace("\n", "  \n\n\t"),
        lambda text: text.replace("private", "Private").replace("p256", "P256"),
        lambda text: "version = 1\n" + text.replace("= 30", "= 30.0"),
    ],
    ids=["CRLF", "BOM", "blank lines", "other case", "spelled out"],
)
def test_a_file_as_users_save_it(load, save):
    text = NODES + '[network]\npreset = "private"\nsuite = "p256"\n[traffic]\ninterval_s = 30\n'
    assert load(save(text)).plan.model_dump() == load(text).plan.model_dump()


def test_a_key_overrides_its_preset(load):
    params = load(NODES + '[network]\npreset = "private"\ndelay_ms = 7').plan.params
    assert (params.delay_ms, params.cover_ms, params.min_mixes) == (7, 15_000, 4)


def test_the_time_out_covers_nearly_all_round_trips():
    params = Plan.parse({"nodes": {"mesh": 9}, "network": {"delay_ms": 5000}}).params
    # the 99.9th percentile of chi-square with 18 degrees of freedom is 42.312
    assert params.timeout_ms == pytest.approx(5000 * 42.312 / 2 + 1000 + 10 * 2 * 300, abs=50)
    assert params.epoch_s == 2 * 10 + 113


BAD = [
    ("", "nodes is missing"),
    ("[nodes\n", "is not valid TOML"),
    (NODES.encode("utf-16"), "is not UTF-8 text"),
    (NODES + "[nodes]", "is not valid TOML"),
    (NODES + "mesh = " + "9" * 5000, "a number with too many digits"),
    ("nodes = " + "[" * 5000, "is not valid TOML"),
    ("version = 2\n" + NODES, "version = 2"),
    ("nodes = 5", "nodes must be a table"),
    (NODES + "[netwrok]", "unknown key 'netwrok'"),
    (NODES + "[network]\nDelay_ms = 1", "unknown key 'network.Delay_ms'"),
    (NODES.replace("2", '"2"'), "nodes.clients = '2': should be a valid integer"),
    (NODES.replace("2", "-2"), "nodes.clients = -2"),
    (NODES.replace("2", "0"), "it has no client"),
    (NODES.replace("1", "0"), "it has no server"),
    (NODES.replace("3", "1"), "need 2 mixes, and it has 1"),
    (NODES.replace("3", "0"), "servers_mix = true"),
    (NODES.replace("3", "32767"), "at most 32767 nodes"),
    (NODES + "mesh = 5", "give either mesh"),
    ("[nodes]\nmesh = 2\n" + FREE, "need 3 mixes"),
    (NODES + "[network]\nmax_mixes = 4", "need 4 mixes, and it has 3"),
    (NODES.replace("2", "1001"), "at most 1000 clients"),
    (NODES + FREE + "phase_ms = 500", 'phase_ms needs routing = "cascade"'),
    (NODES + "[network]\nphase_ms = 80000000", "a period longer than a day"),
    (LISTED.replace('"c"', '"A"'), "a and A have the same name"),
    (LISTED.replace('"c"', '"c; reboot"'), "nodes[3].name = 'c; reboot'"),
    (LISTED.replace('"mix"', '"relay"', 1), "nodes[1].roles[2] = 'relay'"),
    (LISTED + 'address = "fe80::1"', "a and c have the same address"),
    (LISTED + 'address = "ff02::1"', "not one node's address"),
    (LISTED + 'address = "a kitchen"', "nodes[3].address"),
    (NODES + '[network]\npreset = "fast"', "should be 'low-latency' or 'private'"),
    (NODES + FREE + 'profile = "compact"\nmin_mixes = 3', "min_mixes is above max_mixes"),
    (NODES + FREE + "epoch_s = 5", "epoch_s must be at least 38"),
    (NODES + FREE + "timeout_ms = 86400000", "an epoch of more than a day"),
    (NODES + "[traffic]\nsize = 129", "above the data size of 128"),
    (NODES + "[traffic]\nduration_s = inf", "traffic.duration_s = inf"),
    (NODES + "[radio]\nframe_loss = 10", "radio.frame_loss = 10"),
    (NODES + "[radio]\nframe_loss = nan", "radio.frame_loss = nan"),
    (NODES + "[radio]\nmax_be = 3", "min_be = 4 is above max_be = 3"),
    (NODES + "[faults]\ndead_mixes = 3", "leaves none of 3 mixes"),
    ("sweep = 1\n" + NODES, "sweep must be a table"),
    (NODES + "[sweep]\nseeds = 0", "sweep.seeds = 0"),
    (NODES + "[sweep]\nseeds = [1, 2]", "should be a count"),
    (NODES + "[sweep]\nseeds = 501\nnodes.mixes = [2, 3]", "more than 1000 runs"),
    (NODES + "[sweep]\nframe_loss = [0]", "sweep has 'frame_loss'"),
    (NODES + "[sweep]\nradio.frame_loss = []", "sweep has 'radio.frame_loss'"),
    (NODES + "[sweep]\nradio.frame_loss = 0.1", "sweep has 'radio.frame_loss'"),
    (NODES + "[sweep]\nradio.loss = [0]", "unknown key 'radio.loss'"),
    (NODES + "[sweep]\nnodes.mixes = [3, 1]", "need 2 mixes, and it has 1"),
    (LISTED + "[sweep]\nnodes.mesh = [3]", "cannot sweep 'nodes.mesh'"),
]


@pytest.mark.parametrize(("text", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_a_bad_plan_is_refused_with_its_cause(load, text, cause):
    with pytest.raises(SphinxnetError, match=r"plan\.toml") as error:
        load(text)
    assert cause in str(error.value) and "\n" not in str(error.value)
