"""Host names in the directory, while the resolver is down."""

import os
import socket
import threading
from dataclasses import replace

import pytest

from sphinxnet import Node, SphinxnetError
from sphinxnet.model.endpoint import Endpoint
from sphinxnet.node import resolver
from sphinxnet.node.resolver import Resolver
from support.wire import Cascade


class Names:
    """It has the names that end in `.test`."""

    def __init__(self, monkeypatch):
        self.address, self.answers, self.asked = "127.0.0.1", threading.Event(), 0
        self.answers.set()
        self._real = socket.getaddrinfo
        monkeypatch.setattr(socket, "getaddrinfo", self._look_up)

    def _look_up(self, host, *rest, **more):
        if host.endswith(".test"):
            self.asked += 1
            self.answers.wait()
            if not (host := self.address):
                raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")
        return self._real(host, *rest, **more)


@pytest.fixture
def names(monkeypatch):
    monkeypatch.setattr(resolver, "PATIENCE_S", 60)
    names = Names(monkeypatch)
    yield names
    names.answers.set()


async def test_a_name_keeps_its_last_address_until_it_has_another(names, tmp_path, caplog):
    found = []
    for names.address in "127.0.0.1", None, "127.0.0.2", None:
        found += await Resolver(tmp_path / "addresses").addresses("mix.test")
    assert found == ["127.0.0.1", "127.0.0.1", "127.0.0.2", "127.0.0.2"]
    assert "Temporary failure in name resolution; the node goes on with 127.0.0.2" in caplog.text


async def test_a_resolver_that_hangs_is_asked_once_and_not_waited_for(names, tmp_path, monkeypatch):
    known = Resolver(tmp_path / "addresses")
    await known.addresses("mix.test")
    names.answers.clear()
    monkeypatch.setattr(resolver, "PATIENCE_S", 0.01)
    for _ in range(3):
        assert await known.addresses("mix.test") == ["127.0.0.1"]
    assert known.address("mix.test", 9).places[0].sockaddr == ("127.0.0.1", 9)
    assert names.asked <= 2


async def test_a_name_that_was_never_found_is_an_error(names, tmp_path):
    names.address = None
    (tmp_path / "addresses").write_text('{"addresses": {"mix.test": ["damaged"]}}')
    with pytest.raises(SphinxnetError, match=r"cannot look up 'mix\.test'"):
        await Resolver(tmp_path / "addresses").addresses("mix.test")


async def test_mixes_restart_and_reach_each_other_without_it(names, tmp_path, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)  # as in conda-forge's Python
    async with Cascade(tmp_path) as cascade:
        nodes = [
            replace(n, host=f"{n.name}.test", endpoint=Endpoint(bytes(16), n.endpoint.port))
            if n.in_routes
            else n
            for n in cascade.directory.nodes
        ]
        cascade.folder.directory_file.write_bytes(cascade.keyring.revise(0, nodes=nodes).signed)
        for names.address in "127.0.0.1", None:
            async with Node(tmp_path / "net", "mix-2"), Node(tmp_path / "net", "mix-1") as mix:
                neighbours = mix._linux._transports[-1]._neighbours
                (await neighbours.call(neighbours.successor())).close()
