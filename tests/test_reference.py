"""The Python reference against the RFCs, docs/specs/protocol.md and the committed vectors."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import cbor2
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

import reference as ref
from reference.keys import blinding_factor, hop_key
from reference.packet import shared_secrets
from reference.primitives import hmac
from reference.vectors import make_vectors

STANDARD = ref.Network(bytes(range(16)), max_mixes=4, data_size=128, epoch_s=3600)
COMPACT = replace(STANDARD, max_mixes=2, data_size=112)
EPOCH = 494_444
SENDER = 32_767
PRIVATE = [Random(i).randbytes(32) for i in range(9)]
HOPS = [ref.Hop(100 + i, ref.public_key(key)) for i, key in enumerate(PRIVATE)]
QUESTION = ref.Payload(b"1234567", ref.MESSAGE, b"question")
ANSWER = ref.Payload(QUESTION.id, ref.ANSWER, b"answer")
unhex = bytes.fromhex


def flip(data, index):
    changed = bytearray(data)
    changed[index] ^= 1
    return bytes(changed)


def seal(net, n, recipient):
    return ref.create(net, HOPS[:n], recipient, SENDER, QUESTION.encode(net), EPOCH)


def test_stream_rfc8439():
    """Appendix A.1, vectors 1, 2 and 5."""
    assert ref.stream(bytes(32), 0, 128) == unhex(
        "76b8e0ada0f13d90405d6ae55386bd28bdd219b8a08ded1aa836efcc8b770dc7"
        "da41597c5157488d7724e03fb8d84a376a43b8f41518a11cc387b669b2ee6586"
        "9f07e7be5551387a98ba977c732d080dcb0f29a048e3656912c6533e32ee7aed"
        "29b721769ce64e43d57133b074d839d531ed1f28510afb45ace10a1f4b794d6f"
    )
    assert ref.stream(bytes(32), 2, 64) == unhex(
        "c2c64d378cd536374ae204b9ef933fcd1a8b2288b3dfa49672ab765b54ee27c7"
        "8a970e0e955c14f3a88e741b97c286f75f8fc299e8148362fa198a39531bed6d"
    )


def test_hmac_rfc4231():
    """Test cases 1 and 2."""
    assert hmac(b"\x0b" * 20, b"Hi There") == unhex(
        "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7"
    )
    assert hmac(b"Jefe", b"what do ya want for nothing?") == unhex(
        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
    )


def test_x25519_rfc7748():
    """Section 5.2, whose second point has the top bit set, and section 6.1."""
    assert ref.x25519(
        unhex("a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4"),
        unhex("e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c"),
    ) == unhex("c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552")
    assert ref.x25519(
        unhex("4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d"),
        unhex("e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493"),
    ) == unhex("95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957")
    assert ref.public_key(
        unhex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a")
    ) == unhex("8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a")


@pytest.mark.parametrize("size", [64, 153, 280])
def test_lioness_inverts_and_spreads_a_change(size):
    key, block = Random(0).randbytes(128), Random(1).randbytes(size)
    sealed = ref.lioness_encrypt(key, block)
    assert ref.lioness_decrypt(key, sealed) == block
    for index in range(size):
        opened = ref.lioness_decrypt(key, flip(sealed, index))
        assert opened[:16] != block[:16] and opened[-16:] != block[-16:]


def test_profile_sizes():
    sizes = [(net.beta_size, net.payload_size, net.packet_size) for net in (STANDARD, COMPACT)]
    assert sizes == [(162, 153, 363), (90, 137, 275)]


def test_committed_vectors_are_current():
    committed = Path(__file__).parent / "vectors" / "packets.json"
    assert json.loads(committed.read_text()) == make_vectors()


@pytest.mark.parametrize(
    ("max_mixes", "forward", "back"),
    [(most, *legs) for most in (2, 3, 4) for legs in product(range(most + 1), repeat=2)],
)
def test_round_trip(max_mixes, forward, back):
    net, n = replace(STANDARD, max_mixes=max_mixes), forward + 1 + back
    packet, reply_keys = seal(net, n, forward)
    for i in range(n):
        step = ref.unwrap(net, PRIVATE[i], packet, [EPOCH + 1, EPOCH])
        assert step.next_id == (HOPS[i + 1].id if i + 1 < n else SENDER)
        assert (step.deliver, step.epoch) == (i == forward, EPOCH)
        assert ref.decode_payload(net, step.payload) == (QUESTION if step.deliver else None)
        packet = ref.reply(net, step, ANSWER.encode(net)) if step.deliver else step.packet
    assert ref.take_reply(net, reply_keys, packet) == ANSWER
    for damaged in (flip(packet, 32), flip(packet, -1), packet[:-1]):
        assert ref.take_reply(net, reply_keys, damaged) is None


def test_no_recipient_sets_no_deliver_bit():
    packet, reply_keys = seal(COMPACT, 5, None)
    for key in PRIVATE[:5]:
        step = ref.unwrap(COMPACT, key, packet, [EPOCH])
        assert not step.deliver
        packet = step.packet
    assert ref.decode_payload(COMPACT, step.payload) == QUESTION
    assert ref.take_reply(COMPACT, reply_keys, packet) is None


@pytest.mark.parametrize("seed", range(20))
def test_shortcut_gives_the_nested_secrets(seed):
    order = 2**252 + 27742317777372353535851937790883648493

    def clamp(scalar):
        return int.from_bytes(scalar, "little") & (2**255 - 8) | 2**254

    ephemeral = Random(f"ephemeral {seed}").randbytes(32)
    c, secrets = clamp(ephemeral), []
    for hop in HOPS:
        secrets.append(ref.x25519(c.to_bytes(32, "little"), hop.public_key))
        u = c // 8 * clamp(blinding_factor(hop_key(STANDARD, secrets[-1]))) % order
        c = 8 * next(value for value in (u, order - u) if 2**251 <= value < 2**252)
    assert secrets == shared_secrets(STANDARD, ephemeral, HOPS)


def test_unwrap_rejects():
    packet, _ = seal(COMPACT, 5, 2)
    damaged = [flip(packet, index) for index in range(48 + COMPACT.beta_size)]
    for bad in [*damaged, packet[:-1], packet + b"\0", bytes(32) + packet[32:]]:
        with pytest.raises(ref.Rejected):
            ref.unwrap(COMPACT, PRIVATE[0], bad, [EPOCH])
    for net, key, epochs in [
        (COMPACT, PRIVATE[1], [EPOCH]),
        (COMPACT, PRIVATE[0], [EPOCH - 1, EPOCH + 1]),
        (replace(COMPACT, network_id=bytes(16)), PRIVATE[0], [EPOCH]),
        (replace(COMPACT, epoch_s=60), PRIVATE[0], [EPOCH]),
    ]:
        with pytest.raises(ref.Rejected):
            ref.unwrap(net, key, packet, epochs)


def test_intact_payloads():
    plain = QUESTION.encode(COMPACT)
    assert plain == bytes(16) + b"1234567\x01\x08question" + bytes(104)
    assert ref.decode_payload(COMPACT, flip(plain, -1)) == QUESTION
    assert ref.decode_payload(COMPACT, flip(plain, 15)) is None
    assert ref.decode_payload(COMPACT, plain[:24] + bytes([113]) + plain[25:]) is None


def test_control_datagrams():
    packet, reply_keys = seal(COMPACT, 1, 0)
    last = ref.unwrap(COMPACT, PRIVATE[0], packet, [EPOCH]).packet
    assert ref.receipt(last) == b"\x01" + reply_keys.token

    nonce = bytes(range(16))
    assert ref.time_request(0x0102, nonce) == b"\x02\x01\x02" + nonce + bytes(22)
    answer = ref.time_answer(COMPACT, PRIVATE[0], HOPS[1].public_key, 1, 2, nonce, 0x0304)
    assert (len(answer), answer[:25]) == (41, b"\x03" + nonce + bytes(6) + b"\x03\x04")
    assert answer == ref.time_answer(COMPACT, PRIVATE[1], HOPS[0].public_key, 1, 2, nonce, 0x0304)
    assert answer != ref.time_answer(COMPACT, PRIVATE[1], HOPS[0].public_key, 2, 1, nonce, 0x0304)


AUTHORITY = ec.generate_private_key(ec.SECP256R1())
PARAMS = {
    "suite": 1,
    "min_mixes": 2,
    "max_mixes": 3,
    "data_size": 128,
    "epoch_s": 90,
    "skew_s": 30,
    "delay_ms": 50,
    "cover_ms": 0,
    "answer_ms": 200,
    "timeout_ms": 30_000,
    "tries": 5,
    "link_ms": 100,
    "link_tries": 4,
}
NODE = {
    "id": 7,
    "name": "Mix-1",
    "roles": 10,
    "address": bytes(15) + b"\x01",
    "port": 4000,
    "public_key": HOPS[0].public_key,
}


def directory(params=PARAMS, nodes=(NODE,), signer=AUTHORITY):
    rows = [list(node.values()) for node in nodes]
    payload = cbor2.dumps([1, STANDARD.network_id, 9, list(params.values()), rows])
    protected = unhex("a10126")
    signed = cbor2.dumps(["Signature1", protected, b"", payload])
    r, s = decode_dss_signature(signer.sign(signed, ec.ECDSA(hashes.SHA256())))
    signature = r.to_bytes(32, "big") + s.to_bytes(32, "big")
    return cbor2.dumps(cbor2.CBORTag(18, [protected, {}, payload, signature]))


def test_directory():
    assert ref.read_directory(directory(), AUTHORITY.public_key()) == {
        "network_id": STANDARD.network_id,
        "serial": 9,
        "params": PARAMS,
        "nodes": [NODE],
    }


def test_directory_with_any_byte_changed_or_cut_short():
    data = directory()
    for index in range(len(data)):
        for bad in (flip(data, index), data[:index]):
            with pytest.raises(ref.Rejected):
                ref.read_directory(bad, AUTHORITY.public_key())


@pytest.mark.parametrize(
    ("fault", "data"),
    [
        ("signature", directory(signer=ec.generate_private_key(ec.SECP256R1()))),
        ("tag", directory()[1:]),
        ("encoding", directory() + b"\0"),
        ("encoding", b"\xd2\x9f" + directory()[2:] + b"\xff"),
        ("data_size", directory(PARAMS | {"data_size": 38})),
        ("min_mixes", directory(PARAMS | {"min_mixes": 4})),
        ("epoch_s", directory(PARAMS | {"timeout_ms": 30_001})),
        ("nodes", directory(nodes=[])),
        ("id", directory(nodes=[NODE, NODE])),
        ("name", directory(nodes=[NODE | {"name": "1st"}])),
        ("roles", directory(nodes=[NODE | {"roles": 0}])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_directory_faults(fault, data):
    with pytest.raises(ref.Rejected, match=f"bad {fault}$"):
        ref.read_directory(data, AUTHORITY.public_key())
