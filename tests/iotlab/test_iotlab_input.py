"""The table [iotlab], the options, the image and the dry run. There is no account and no API."""

import pytest
from click.testing import CliRunner

from sphinxnet.cli import main
from sphinxnet.iotlab.image import Image
from support.iotlab.plans import IMAGE, write_plan


def test_dry_run(user):
    result = user.run(
        "--dry-run",
        nodes={"clients": 18, "mixes": 36, "servers": 9},
        traffic={"duration_s": 600, "interval_s": 60},
        iotlab={"channel": 15, "energy": True, "spares": 5, "booking_min": 45},
    )
    assert result.exit_code == 0 and not user.out.exists()
    for part in (
        "63 + 5 spare m3 nodes (m3:at86rf231) at grenoble, for 45 min",
        "18 client, 36 mix, 9 server",
        "channel 15",
        "a sample every 66 ms",
        "stop the experiment",
    ):
        assert part in result.stdout


@pytest.mark.parametrize(
    ("table", "part"),
    [
        ({"board": "SAMR21-xpro"}, "(samr21:at86rf233) at saclay"),
        ({"board": "nrf52840dk", "site": "Saclay"}, "(nrf52840dk:multi) at saclay"),
        ({"site": "grenobel"}, "documentation lists 0 m3 nodes"),
    ],
)
def test_dry_run_with_no_image(user, table, part):
    assert part in user.run("--dry-run", image=False, iotlab=table).stdout


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"iotlab": {"board": "a8"}}, "iotlab.board = 'a8': should be 'm3', 'samr21' or"),
        ({"iotlab": {"channel": 27}}, "iotlab.channel = 27"),
        ({"iotlab": {"site": "a&b=c"}}, "iotlab.site = 'a&b=c'"),
        ({"iotlab": {"spare": 1}}, "unknown key 'iotlab.spare'"),
        ({"iotlab": {"booking_min": 5}, "traffic": {"duration_s": 600}}, "alone takes 10 min"),
        (
            {"nodes": {"mesh": 65}},
            "64 nodes, and the plan has 65: build app/ with PKI_NODES_MAX=65",
        ),
        ({"sweep": {"iotlab.board": ["m3", "samr21"]}}, "BOARD=samr21-xpro"),
        ({"network": {"suite": "p256"}}, "USEMODULE=sphinx_p256"),
        ({"traffic": {"protocol": "udp"}}, "USEMODULE=plain_udp"),
    ],
)
def test_bad_plans(user, tables, cause):
    assert cause in user.fails(**tables)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "is not an ELF file"),
        (b":10000000", "is not an ELF file"),
        (b"\x7fELF hello world", "is not an image of app/"),
        (IMAGE.replace(b"=64", b"=0"), "without PKI_DIRECTORY"),
    ],
)
def test_bad_images(user, contents, cause):
    user.image.write_bytes(contents)
    assert cause in user.fails()


def test_a_real_image_describes_itself(user, firmware):
    image = Image.load(firmware)
    assert image.nodes_max >= 64
    assert image.modules == {"sphinx_p256", "sphinx_sensor", "plain_udp"}
    user.image = firmware
    assert "is built for native64" in user.fails()


def test_bad_options(user, tmp_path):
    assert "needs --firmware" in user.fails(image=False)
    assert "--keep would leave a booking for each run" in user.fails("--keep", sweep={"seeds": 2})
    plan = str(write_plan(tmp_path / "plan.toml"))
    result = CliRunner().invoke(main, ["run", plan, "--on", "sim", "--dry-run"])
    assert "--dry-run is only for --on iotlab" in result.stderr
