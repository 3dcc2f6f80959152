"""docs/specs/directory.md: the boards' reader in C, under the sanitizers, beside Python's."""

import random
import subprocess
from dataclasses import replace
from pathlib import Path

import cbor2
import pytest

from sphinxnet.binding import CDirectory, _linux
from sphinxnet.keygen import generate, revision
from sphinxnet.model.directory import Form, Role, Signatures, Trust, authority_point
from sphinxnet.model.endpoint import NOWHERE
from sphinxnet.model.errors import SphinxnetError
from sphinxnet.model.plan import Plan
from sphinxnet.model.suites import P256

ROOT = Path(__file__).parents[2]
CC = ["gcc", "-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined"]
CC += ["-fno-sanitize-recover=all", f"-I{ROOT}/modules/pki/include", f"-I{ROOT}/modules"]
NOW = 1_800_000_000
DAY_S = 86_400
KEYS = {name: P256.wrap(bytes([n]) * 32) for n, name in enumerate("abcde", 1)}
PLANS = {
    "rounds": {
        "nodes": {"clients": 4, "mixes": 3, "servers": 1},
        "network": {"round_s": 60, "group": 2},
    },
    "continuous": {
        "nodes": {"clients": 2, "mixes": 2, "servers": 1, "clocks": 1},
        "network": {"refresh_s": 60},
    },
}


def keyring_of(kind, periods=5):
    plan = Plan.parse(PLANS[kind])
    return generate(plan.members, plan.params, random.Random(1).randbytes, now=NOW, periods=periods)


def signed(directory, names):
    for name in names:
        directory = directory.signed_by(KEYS[name])
    return directory


def under(directory, names, threshold=2):
    points = {name: authority_point(KEYS[name].public_key()) for name in names}
    return revision.with_authorities(directory, threshold, points)


def founded(kind, **options):
    """Two of a, b and c sign."""
    first = under(keyring_of(kind, **options).directory, "abc")
    return signed(replace(first, signatures=Signatures()), "ab")


def after(current, names, draft=None, **routes):
    draft = revision.with_routes(draft or current, **routes)
    return signed(revision.successor(current, draft, current.serial + 1, NOW), names)


def trust_in(directory):
    return Trust(directory.routes.authorities.digest)


class Reader:
    def __init__(self, process):
        self._process = process

    def ask(self, verb, a=0, b=0, data=b""):
        self._process.stdin.write(f"{verb} {a} {b} {len(data)}\n".encode() + data)
        self._process.stdin.flush()
        line = self._process.stdout.readline()
        assert line, "the reader has died"
        return line.decode().strip()

    def get(self, verb, number=0):
        return bytes.fromhex(self.ask(verb, number))

    def trust(self, trust):
        self.ask("trust", trust.serial, data=trust.anchor)

    def offer(self, data, now=NOW, forms=Form.ANY):
        return self.ask("offer", int(forms), now, data)

    def holding(self, directory):
        self.trust(trust_in(directory))
        assert self.offer(directory.signed).startswith("accepted")


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    program = tmp_path_factory.mktemp("reader") / "reader"
    sources = [path for path in ROOT.glob("modules/pki/*.c") if path.name != "static.c"]
    sources += [Path(__file__).with_name("reader.c")]
    subprocess.run([*CC, "-o", program, *sources, "-lmbedcrypto"], check=True)
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Reader(process)
    assert process.returncode == 0


def in_memory(directory):
    ffi, held = _linux.ffi, CDirectory(_linux.ffi, directory)
    parts = [ffi.buffer(ffi.addressof(held.pointer, name)) for name in ("params", "routes")]
    parts += [ffi.buffer(held.pointer.nodes, ffi.sizeof("pki_node_t") * len(directory.nodes))]
    return b"".join(map(bytes, parts))


def forms_of(directory):
    forms = [directory, replace(directory, form=Form.PAIR, key_sets=(), chain=())]
    if directory.rounds:
        forms += [directory.routes_alone(), directory.extract(directory.nodes[2])]
    return forms


@pytest.mark.parametrize("kind", PLANS)
def test_both_readers_find_the_same_in_every_form(reader, kind):
    first = founded(kind)
    latest = after(first, "bc", under(first, "bcd"), notice=b"every 5 min", notice_serial=2)

    for directory in forms_of(latest):
        reader.trust(trust_in(first))
        assert reader.offer(directory.signed) == "accepted; serial 2, trust 2"
        assert reader.get("dump") == in_memory(directory)
        assert trust_in(first).read(directory.signed, Form.ANY) == directory


@pytest.mark.parametrize("kind", PLANS)
def test_what_is_refused_and_why(reader, kind):
    first = founded(kind)
    current = after(first, "ab", notice_serial=2)
    newer = after(current, "", notice_serial=3)
    good = signed(newer, "bc")
    pair = cbor2.loads(good.signed)[1]
    members_by_one = Signatures(good.signatures.routes, signed(newer, "b").signatures.members)
    (one,) = signed(newer, "a").signatures.routes.values()
    twice = Signatures(dict.fromkeys(signed(newer, "ab").signatures.routes, one))
    seized = replace(under(newer, "de"), signatures=Signatures())
    unreadable = [
        (signed(newer, "a").signed, "too few signatures"),
        (signed(newer, "ad").signed, "too few signatures"),
        (replace(good, signatures=members_by_one).signed, "too few signatures"),
        (replace(newer, signatures=twice).routes_alone().signed, "signature is wrong"),
        (good.signed.replace(b"client-1", b"client-9"), "signature is wrong"),
        (good.routes_alone().signed.replace(b"mix-1", b"mix-9"), "signature is wrong"),
        (signed(seized, "de").signed, "from other authorities"),
        (after(current, "ade", under(current, "ade")).signed, "too few signatures"),
        (after(current, "ab", under(current, "ade")).signed, "too few signatures"),
        (cbor2.dumps([pair[0], cbor2.loads(current.signed)[1][1]]), "belong to other routes"),
        (cbor2.dumps([pair[1], pair[0]]), "malformed"),
        (cbor2.dumps([3, pair]), "unknown format version"),
        (good.signed[:-1], "cut off"),
        (good.signed + b"\0", "cut off"),
        (b"", "cut off"),
    ]
    other_params = replace(newer.params, tries=0)
    unwelcome = [
        (first, "serial is older"),
        (after(first, "ab", notice=b"fork", notice_serial=2), "other routes have its serial"),
        (signed(replace(newer, network_id=bytes(16)), "ab"), "another network"),
        (signed(revision.with_routes(newer, expires=NOW), "ab"), "it has expired"),
        (signed(replace(newer, params=other_params), "ab"), "out of range"),
    ]
    reader.holding(current)

    for data, cause in unreadable:
        with pytest.raises(SphinxnetError, match=cause):
            trust_in(current).read(data, Form.ANY)
    for data, cause in unreadable + [(directory.signed, cause) for directory, cause in unwelcome]:
        verdict, state = reader.offer(data).split("; ")
        assert cause in verdict
        assert state == "serial 2, trust 2"
    assert reader.offer(good.signed) == "accepted; serial 3, trust 3"


@pytest.mark.parametrize("kind", PLANS)
def test_both_readers_find_groups_and_zones(reader, kind):
    first = founded(kind)
    place = {"endpoint": NOWHERE, "gateway": 0} if first.rounds else {}
    nodes = [
        replace(node, group=300, zone="z" * 18, **place) if node.roles == Role.CLIENT else node
        for node in first.nodes
    ]
    params = replace(first.params, group=2, min_batch=2)
    latest = after(first, "ab", replace(first, nodes=tuple(nodes), params=params))

    for directory in forms_of(latest):
        reader.holding(directory)
        assert reader.get("dump") == in_memory(directory)
        assert trust_in(first).read(directory.signed, Form.ANY) == directory
    if first.rounds:
        assert len(directory.nodes) == len(directory.cascade) + 1 + len(first.having(Role.GATEWAY))
        assert reader.get("head", 3) + latest.routes_alone().signed == directory.signed


def test_no_changed_bit_gets_past_python():
    directory = founded("rounds", periods=1)
    data, trust, source = directory.signed, trust_in(directory), random.Random(2)

    for at in range(0, len(data), 3):
        flipped = data[:at] + bytes([data[at] ^ 1 << source.randrange(8)]) + data[at + 1 :]
        with pytest.raises(SphinxnetError):
            trust.read(flipped, Form.ANY)


def test_unsigned_entries_are_not_taken_from_the_network(reader):
    directory = founded("rounds")
    extract = directory.extract(directory.nodes[0]).signed
    reader.trust(trust_in(directory))

    assert "not a signed directory" in reader.offer(extract, forms=Form.SIGNED)
    with pytest.raises(SphinxnetError, match="not a signed directory"):
        trust_in(directory).read(extract, Form.SIGNED)


def test_the_longest_extract_fits_its_head(reader):
    first = founded("rounds")
    sensor, gateway = first.nodes[0], first.having(Role.GATEWAY)[0]
    sensor = replace(sensor, id=300, name="s" * 23, gateway=301, group=300, zone="z" * 18)
    gateways = [
        replace(
            gateway,
            id=300 + n,
            name=f"{'g' * 22}{n}",
            endpoint=gateway.endpoint._replace(port=300 + n),
        )
        for n in range(1, 5)
    ]
    extract = first.extract(sensor, *gateways)
    reader.holding(extract)

    assert len(extract.having(Role.GATEWAY)) == 3
    assert reader.get("head", 300) + first.routes_alone().signed == extract.signed


def test_a_sensor_holds_a_few_hundred_bytes_and_stores_new_routes_itself(reader):
    keyring = keyring_of("rounds")
    sensor, newer = keyring.directory.nodes[1], keyring.revise(NOW, notice=b"hello").directory
    extract = keyring.directory.extract(sensor)
    reader.holding(extract)

    assert len(extract.signed) < 850
    stored = reader.get("head", sensor.id) + newer.routes_alone().signed
    assert stored == newer.extract(sensor).signed


@pytest.mark.parametrize("kind", PLANS)
def test_a_node_that_was_away_catches_up_along_the_chain(reader, kind):
    first = founded(kind)
    second = after(first, "abd", under(first, "bcd"), expires=NOW + DAY_S)
    third = after(second, "cde", under(second, "de"))
    fourth = after(third, "de", expires=NOW + 3 * DAY_S)
    latest = after(fourth, "de", replace(fourth, nodes=fourth.nodes[1:]))
    reader.holding(latest)
    served = {serial: reader.get("serve", serial) for serial in (1, 2, 3)}
    then = NOW + 2 * DAY_S

    reader.holding(first)
    assert "other authorities" in reader.offer(served[3], then)
    assert reader.offer(served[1], then) == "link; serial 1, trust 2"
    assert "other authorities" in reader.offer(after(first, "ab", notice_serial=2).signed, then)
    assert reader.offer(served[2], then) == "link; serial 1, trust 3"
    assert reader.offer(served[3], then) == f"accepted; serial {4 if latest.rounds else 5}, trust 4"

    reader.holding(first)
    assert reader.offer(latest.signed, then) == "accepted; serial 5, trust 4"
    assert trust_in(first).read(latest.signed) == latest
    broken = replace(latest, chain=latest.chain[1:], links=1)
    broken = signed(broken, "de").signed
    reader.holding(first)
    assert "other authorities" in reader.offer(broken, then)
    with pytest.raises(SphinxnetError, match="other authorities"):
        trust_in(first).read(broken)


def test_whoever_passes_a_file_on_cannot_spoil_its_chain(reader):
    first = founded("rounds")
    second = after(first, "abd", under(first, "bcd"))
    third = after(second, "cde", under(second, "de"))
    latest = after(third, "de", notice_serial=4)
    a, b = latest.chain
    made_up = after(first, "a", under(first, "a", 1)).routes_alone()
    thinned = Signatures(dict(sorted(b.signatures.routes.items())[:2]))

    for chain in [(), (b,), (b, a), (b, b), (made_up, b), (a, replace(b, signatures=thinned))]:
        with pytest.raises(SphinxnetError, match=r"chain of authorities is broken|too few"):
            trust_in(latest).read(replace(latest, chain=chain).signed)
    reader.holding(latest)
    assert "chain of authorities is broken" in reader.offer(replace(latest, chain=(b,)).signed)


def test_new_members_leave_the_routes_alone(reader):
    first = founded("rounds")
    second = after(first, "bc", replace(first, nodes=first.nodes[1:]))
    reader.holding(second)

    assert second.routes_alone().signed == first.routes_alone().signed
    assert reader.offer(first.signed) == "its serial is older; serial 2, trust 1"


@pytest.mark.parametrize("periods", [1, 2, 5, 257, 400])
def test_each_period_has_a_proof_of_the_seeds_keys(reader, periods):
    keyring = keyring_of("rounds", periods)
    directory, first = keyring.directory, NOW // DAY_S
    reader.holding(directory)

    for period in {first, first + periods // 2, first + periods - 1}:
        private = [keyring.seeds[node.name].private_key(period) for node in directory.cascade]
        proof = reader.get("proof", period)
        assert len(proof) == 416
        assert proof[:128] == b"".join(map(directory.suite.public_key, private))
    assert reader.get("proof", first - 1) == reader.get("proof", first + periods) == b""


@pytest.mark.parametrize(
    "change",
    [
        lambda d: revision.with_routes(d, cascade=(5, 5, 7, 8)),
        lambda d: revision.with_routes(d, cascade=(5, 6, 8, 7)),
        lambda d: revision.with_routes(d, cascade=(1, 6, 7, 8)),
        lambda d: replace(d, nodes=(*d.nodes[:-1], replace(d.nodes[-1], zone="roof"))),
        lambda d: replace(d, nodes=(*d.nodes[:-1], replace(d.nodes[-1], endpoint=NOWHERE))),
        lambda d: replace(d, nodes=(replace(d.nodes[0], zone="a b"), *d.nodes[1:])),
        lambda d: replace(d, nodes=(replace(d.nodes[0], roles=Role.CLOCK), *d.nodes[1:])),
        lambda d: replace(d, nodes=(*d.nodes[:4], replace(d.nodes[0], id=5), *d.nodes[4:])),
        lambda d: replace(d, key_sets=d.key_sets[1:]),
    ],
)
def test_even_the_authorities_cannot_sign_a_broken_cascade(reader, change):
    directory = founded("rounds")
    data = signed(change(directory), "ab").signed
    reader.trust(trust_in(directory))

    assert reader.offer(data).endswith("serial 0, trust 0")
    with pytest.raises(SphinxnetError):
        trust_in(directory).read(data)


def test_lookups_by_index_find_every_node_and_no_other():
    plan = Plan.parse({"nodes": {"mesh": 40}})
    members = [m.on_loopback(1000 - 2 * m.id) for m in plan.members]
    members = [replace(m, name=m.name.upper() if m.id % 3 else f"node_{m.id}") for m in members]
    directory = generate(members, plan.params).directory
    ffi, lib, held = _linux.ffi, _linux.lib, CDirectory(_linux.ffi, directory)

    def at(endpoint):
        return lib.pki_by_endpoint(held.pointer, ffi.new("pki_endpoint_t *", tuple(endpoint)))

    for node in directory.nodes:
        assert lib.pki_by_name(held.pointer, node.name.swapcase().encode()).id == node.id
        assert lib.pki_by_key(held.pointer, node.public_key).id == at(node.endpoint).id == node.id
    assert not any(lib.pki_by_name(held.pointer, name) for name in (b"", b"node-", b"z"))
    assert not lib.pki_by_key(held.pointer, b"\xff" * 32)
    assert not at(directory.nodes[0].endpoint._replace(port=0))
