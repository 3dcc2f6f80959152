"""Keys and seeds under kills, under sudo, and on their way to another machine."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from keys.tools import Operator, run

from sphinxnet import Node
from sphinxnet.keygen.public import PublicFile
from sphinxnet.model import files
from sphinxnet.model.errors import SphinxnetError
from sphinxnet.model.seeds import Seeds

pytestmark = pytest.mark.usefixtures("around_noon")
NODES = "[nodes]\nclients = 2\nmixes = 2\nservers = 1\n"
SERVICE = 54321


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    operator = Operator(tmp_path_factory.mktemp("secrets") / "net")
    operator.keygen("--base-port", 7000, nodes=NODES, network="round_s = 60")
    return operator


@pytest.fixture
def net(made, operator):
    shutil.copytree(made.path, operator.path)
    return operator


def packet_key(folder, name):
    directory = folder.directory()
    keys = directory.packet_keys(directory.find(name))
    return Seeds(folder, name).private_key(keys.end_period - 1, keys.keys[-1])


def kill_before_rename(path):
    code = (
        "import os, pathlib, sys; from sphinxnet.model import files;"
        "pathlib.Path.replace = lambda *_: os.kill(os.getpid(), 9);"
        "files.write(path := pathlib.Path(sys.argv[1]), files.read(path), private=True)"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -9
    (left,) = path.parent.glob(f".{path.name}.*")
    return left


def test_what_a_killed_write_leaves_is_reported_and_erased(net):
    left = kill_before_rename(net.folder.seed_files("mix-1")[0])
    os.link(left, blocks := net.path / "old-blocks")
    key = shutil.copy(net.folder.authority_key_file, net.path / ".authority.key.0123abcd")
    net("verify", fails=f"{left} is a copy of a secret")

    Seeds(net.folder, "mix-1").erase_until(0)

    assert not left.exists() and not any(blocks.read_bytes())
    net("verify", fails=f"{key} is a copy of a secret")
    net("notice", "any change")
    assert "verified" in net("verify")


def test_a_write_that_is_under_way_is_no_leftover(net, monkeypatch):
    seen, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: seen.append(net.folder.leftovers()) or fsync(fd))

    files.write(net.folder.new_seed_file("mix-1"), b"secret", private=True)

    assert seen and not any(seen)


def test_a_bad_seed_file_takes_nothing_from_the_good_one(net):
    (good,), seeds = net.folder.seed_files("mix-1"), Seeds(net.folder, "mix-1")
    (bad := net.path / "keys/mix-1.0.seed").touch(0o600)
    before = good.read_bytes()

    assert packet_key(net.folder, "mix-1")
    with pytest.raises(SphinxnetError, match=f"{bad} is damaged"):
        seeds.erase_until(int(time.time()) + 86_400)
    assert good.read_bytes() != before
    net("verify", fails=f"{bad} is damaged")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to play sudo")
def test_what_root_makes_in_a_service_s_folder_is_the_service_s(net, tmp_path):
    (service := tmp_path / "service").mkdir()
    os.chown(service, SERVICE, SERVICE)

    run("export", net.path, "mix-1", service)
    run("key", "renew", service)
    run("key", "make", service, "--authority", "alice")

    roots = [path.name for path in service.rglob("*") if path.stat().st_uid != SERVICE]
    assert roots == ["authority.key"]
    (service / "authority.key").unlink()
    os.chown(Operator(service).folder.seed_files("*")[0], 0, 0)
    run("directory", "verify", service, fails="another owner than its folder")


@pytest.mark.parametrize("writes", range(6))
def test_key_make_that_was_cut_off_is_run_again(operator, tmp_path, monkeypatch, writes):
    (plan := tmp_path / "net.toml").write_text(f"{NODES}[network]\nround_s = 60\n")
    make = ["key", "make", operator.path, "--plan", plan, "--authority", "a", "--node", "mix-1"]
    public, left, replace = operator.folder.public_file, iter(range(writes)), Path.replace

    def cut_off(path, target):
        if next(left, None) is None:
            raise OSError(28, "No space left on device")
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", cut_off)
        run(*make, fails="No space left" if writes < 5 else None)
    assert public.exists() == (writes == 5)
    before = operator.files()

    run(*make)

    assert before.items() <= operator.files().items()
    run("keygen", plan, "--out", operator.path, "--operator", public)
    assert "verified" in operator("verify")


def test_keygen_enrols_no_mix_whose_seed_is_missing(operator, tmp_path):
    (plan := tmp_path / "net.toml").write_text(f"{NODES}[network]\nround_s = 60\n")
    make = ["key", "make", operator.path, "--plan", plan, "--authority", "a", "--node", "mix-1"]
    keygen = ["keygen", plan, "--out", operator.path, "--operator", operator.folder.public_file]
    run(*make)
    first = PublicFile.load(operator.folder.public_file).nodes[0]
    operator.folder.seed_files("mix-1")[0].unlink()

    run(*keygen, fails="come from no seed in this folder")

    assert "Kept" in run(*make)
    run(*keygen)
    assert operator.node("mix-1").public_key == first.public_key
    assert packet_key(operator.folder, "mix-1")


def test_export_leaves_no_secret_behind(net, tmp_path):
    away, before = Operator(tmp_path / "away"), net.files()
    os.link(net.folder.seed_files("mix-1")[0], blocks := tmp_path / "old-blocks")

    for name in ("MIX-1", "gateway-1"):
        run("export", net.path, name, away.path)

    moved = {name: data for name, data in before.items() if "mix-1" in name or "gateway" in name}
    assert away.files() == moved | {n: before[n] for n in ("authority.pub", "directory.cbor")}
    assert net.files().keys() == before.keys() - moved.keys()
    assert not any(blocks.read_bytes())
    assert "verified" in net("verify") and "verified" in away("verify")
    assert "serial 2" in net("rekey", "client-1")


def test_export_refuses_what_would_lose_a_key(net, tmp_path):
    other, away = Operator(tmp_path / "other"), tmp_path / "away"
    other.keygen()
    run("export", net.path, "client-1", away)
    net("rekey", "client-1")
    before = net.files()

    for name, place, cause in (
        ("client-1", away, "a key is never overwritten"),
        ("mix-1", other.path, "belongs to another network"),
        ("mix-1", net.path / "inner", "where no secret is to stay"),
        ("mix-1", other.path.with_suffix(".toml"), "cannot write"),
        ("mix-9", away, "no node 'mix-9'"),
    ):
        run("export", net.path, name, place, fails=cause)

    assert net.files() == before


def test_export_that_was_cut_off_is_run_again(net, tmp_path, monkeypatch):
    def fail(path):
        raise SphinxnetError(f"cannot erase {path}")

    away = Operator(tmp_path / "away")
    with monkeypatch.context() as patch:
        patch.setattr(files, "shred", fail)
        run("export", net.path, "mix-1", away.path, fails="cannot erase")
    away.folder.state_file("mix-1").unlink()  # as the node's first start does

    run("export", net.path, "mix-1", away.path)

    assert not any("mix-1" in name for name in net.files())
    assert packet_key(away.folder, "mix-1") and not away.folder.state_file("mix-1").exists()


async def test_a_node_that_has_run_moves_with_its_history(linux, tmp_path, caplog):
    linux.plan()
    away = tmp_path / "away"
    async with Node(linux.folder.path, "server-1"):
        run("export", linux.folder.path, "server-1", away, fails="stop it")

    run("export", linux.folder.path, "server-1", away)

    assert (away / "state/server-1.db").exists()
    async with Node(away, "server-1"):
        assert not caplog.records
