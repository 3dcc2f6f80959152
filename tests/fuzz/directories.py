"""Directories of version 2 in every form, for the fuzzer to start from."""

import random
from dataclasses import replace

from sphinxnet.keygen import generate, revision
from sphinxnet.model.directory import Form, authority_point
from sphinxnet.model.plan import Plan
from sphinxnet.model.suites import P256

NOW = 1_800_000_000
# 1 and -1 are the two keys with the base point's x, one of which the target trusts
ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551


def directories():
    for network, clocks in (({"round_s": 60}, 0), ({"refresh_s": 60}, 1)):
        nodes = {"clients": 2, "mixes": 2, "servers": 1, "clocks": clocks}
        plan = Plan.parse({"nodes": nodes, "network": network})
        random_bytes = random.Random(1).randbytes
        made = generate(plan.members, plan.params, random_bytes, now=NOW, periods=3).directory
        for first in (1, ORDER - 1):
            directory, before = made, []
            for scalar in (first, 2, 3):
                key = P256.wrap(scalar.to_bytes(32))
                draft = revision.with_authorities(
                    directory, 1, {"a": authority_point(key.public_key())}
                )
                directory = revision.successor(directory, draft, directory.serial + 1, NOW)
                for signer in (*before, key):
                    directory = directory.signed_by(signer)
                before = [key]
            yield directory.signed
        yield directory.routes_alone().signed
        yield replace(directory, form=Form.PAIR).signed
        if directory.rounds:
            yield directory.extract(directory.nodes[0]).signed
