import pytest

from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model.plan import Plan
from sphinxnet.ports import free_base_port


@pytest.fixture
def rounds_folder(tmp_path):
    """Its path is too long for a socket's address, and its rounds too long to end in a test."""
    nodes = {"clients": 2, "mixes": 2, "servers": 1, "gateways": 1}
    plan = Plan.parse({"nodes": nodes, "network": {"round_s": 3600}})
    base_port = free_base_port(len(plan.members))
    folder = AuthorityFolder(tmp_path / ("long" * 30))
    folder.create(generate([m.on_loopback(base_port) for m in plan.members], plan.params))
    return folder
