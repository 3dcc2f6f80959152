"""An authority that changes a continuous network at random."""

import random
from dataclasses import replace

from sphinxnet.keygen import generate
from sphinxnet.model.directory import Role
from sphinxnet.model.plan import Plan

NAME = "mix-1"
NODES = {"clients": 2, "mixes": 2, "servers": 1}
NETWORK = {"delay_ms": 10, "message_size": 128}


class Authority:
    """It never touches mix-1, and keeps at most seven nodes."""

    def __init__(self, seed, now, base_port=None):
        self.draw = random.Random(seed)
        plan = Plan.parse({"nodes": NODES, "network": NETWORK})
        members = [m.on_loopback(base_port) if base_port else m for m in plan.members]
        self.keyring = generate(members, plan.params, self.draw.randbytes, now=now)
        self.issued = [self.keyring.directory]
        self._last_id = self.latest.nodes[-1].id

    @property
    def latest(self):
        return self.issued[-1]

    def change_members(self, now):
        self._issue(now, nodes=self._with_one_changed(Role.CLIENT, keep=1))

    def change_routes(self, now, wait_s):
        nodes = self._with_one_changed(Role.MIX, keep=2)
        self._issue(now, nodes=nodes, start=max(now + wait_s, self.latest.routes.start))

    def _issue(self, now, **changes):
        self.keyring = self.keyring.revise(now, **changes)
        self.issued.append(self.keyring.directory)

    def _with_one_changed(self, role, keep):
        """One leaves, comes or is replaced."""
        nodes, alike = list(self.latest.nodes), self.latest.having(role)
        leaves = self.draw.random() < 0.6 or len(nodes) == 7
        if leaves:
            nodes.remove(self.draw.choice([node for node in alike if node.name != NAME]))
        if not leaves or len(alike) == keep or self.draw.random() < 0.5:
            self._last_id += 1
            new = {
                "id": self._last_id,
                "name": f"node-{self._last_id}",
                "endpoint": alike[0].endpoint._replace(port=self._last_id),
                "public_key": self.latest.suite.public_key(self.draw.randbytes(32)),
            }
            nodes.append(replace(alike[0], **new))
        return nodes


def expected_names(in_force, latest):
    routes = {node.name for node in in_force.nodes if node.in_routes}
    return routes | {node.name for node in latest.nodes if not node.in_routes}
