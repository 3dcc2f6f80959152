"""A network of rounds as it is deployed: a process and a network namespace for each node.

The second mix is behind NAT, and its host name has a dead address before the right one.
"""

import asyncio
import collections
import contextlib
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest

from sphinxnet.console import ProcessConsole
from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model.plan import Plan

ROUND_S, SENSORS = 5, 50
PLACES = {"mix-1": 11, "nat": 12, "mix-3": 13, "server-1": 14, "gateway-1": 15, "sensors": 16}
HOSTS = "192.0.2.99 mix.example.test\n192.0.2.12 mix.example.test\n"
NAT = """
table ip nat {
    chain in {
        type nat hook prerouting priority dstnat
        iif eth0 tcp dport 7000 dnat to 10.0.0.2:7100
    }
    chain out { type nat hook postrouting priority srcnat; oif eth0 masquerade; }
}
"""
# All sensors but client-1. For a line "TAG N", each sends N messages, one a round.
CROWD = """
import asyncio, contextlib, sys, sphinxnet

ROUND_S = 5

async def send(node, text):
    try:
        await node.send("server-1", text.encode())
        print(text, "acknowledged", flush=True)
    except sphinxnet.Discarded:
        print(text, "discarded", flush=True)

async def main(folder, *names):
    async with contextlib.AsyncExitStack() as stack, asyncio.TaskGroup() as tasks:
        nodes = {n: await stack.enter_async_context(sphinxnet.Node(folder, n)) for n in names}
        print("ready", flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            tag, count = line.split()
            for number in range(int(count)):
                for name, node in nodes.items():
                    tasks.create_task(send(node, f"{tag}/{name}/{number}"))
                await asyncio.sleep(ROUND_S)

asyncio.run(main(*sys.argv[1:]))
"""


class Site(contextlib.AsyncExitStack):
    def __init__(self, path):
        super().__init__()
        self.path, self.holders, self.nodes = path, {}, {}
        self.lines = collections.defaultdict(list)

    def enter(self, place):
        return ["nsenter", "-t", str(self.holders[place]), "--net", "--mount"]

    def run(self, place, command, text):
        subprocess.run([*self.enter(place), *command.split()], input=text, text=True, check=True)

    def add(self, place):
        """The namespaces last as long as the process that holds them."""
        script = 'mount --bind "$0" /etc/hosts && echo && exec cat'
        command = ["unshare", "--net", "--mount", "sh", "-c", script, self.path / "hosts"]
        holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.enter_context(holder)
        self.callback(holder.kill)
        if not holder.stdout.readline():
            pytest.skip("cannot make namespaces")
        self.holders[place] = holder.pid

    def cable(self, place, to, port, address):
        pair = f"link add {port} type veth peer name eth0 netns {self.holders[place]}\n"
        self.run(to, "ip -batch -", f"{pair}link set {port} up\n")
        self.run(place, "ip -batch -", f"address add {address}/24 dev eth0\nlink set eth0 up\n")

    def build(self):
        (self.path / "hosts").write_text(HOSTS)
        for place in "internet", *PLACES, "mix-2":
            self.add(place)
        self.run("internet", "ip -batch -", "link add br0 type bridge\nlink set br0 up\n")
        for place, number in PLACES.items():
            self.cable(place, "internet", f"port{number}", f"192.0.2.{number}")
            self.run("internet", f"ip link set port{number} master br0", "")
        self.cable("mix-2", "nat", "inside", "10.0.0.2")
        self.run("mix-2", "ip route add default via 10.0.0.1", "")
        self.run("nat", "ip address add 10.0.0.1/24 dev inside", "")
        self.run("nat", "dd status=none of=/proc/sys/net/ipv4/ip_forward", "1")
        self.run("nat", "nft -f -", NAT)

        def listed(name, role, place, port=7000):
            address = "mix.example.test" if name == "mix-2" else f"192.0.2.{PLACES[place]}"
            return {"name": name, "roles": [role], "address": address, "port": port}

        self.crowd = [f"client-{n + 2}" for n in range(SENSORS)]
        nodes = [
            listed(name, "client", "sensors", 7000 + n)
            for n, name in enumerate(["client-1", *self.crowd])
        ]
        self.wired = ["server-1", "mix-3", "mix-2", "mix-1", "gateway-1"]
        nodes += [listed(name, name[:-2], name) for name in reversed(self.wired)]
        network = {"round_s": ROUND_S, "key_period_s": 4 * ROUND_S, "group": 10}
        plan = Plan.parse({"nodes": nodes, "network": network})
        AuthorityFolder(self.path / "net").create(generate(plan.members, plan.params))

    async def start(self, name):
        arguments, ready = ["-m", "sphinxnet", "node", self.path / "net", name], "sphinx: started"
        if name == "mix-2":
            arguments += ["--listen", "10.0.0.2:7100"]
        if name == "crowd":
            arguments, ready = ["-c", CROWD, self.path / "net", *self.crowd], "ready"
        console = self.nodes[name] = ProcessConsole(name)
        console.listeners.append(self.lines[name].append)
        self.push_async_callback(console.stop, signal.SIGKILL)
        place = name if name in self.wired else "sensors"
        await console.start([*self.enter(place), sys.executable, *arguments])
        await console.expect(ready, timeout_s=60)

    def found(self, name, pattern):
        return [match.groups() for line in self.lines[name] if (match := re.match(pattern, line))]

    async def results(self, tag, rounds):
        """By the messages' texts, once each has exactly one."""
        async with asyncio.timeout((rounds + 15) * ROUND_S):
            while len(found := self.found("crowd", rf"({tag}/\S+) (\w+)")) < rounds * SENSORS:
                await asyncio.sleep(0.1)
        assert len(dict(found)) == len(found) == rounds * SENSORS
        return dict(found)

    def received(self, tag):
        return [
            text for (text,) in self.found("server-1", rf"sphinx: message received: ({tag}/.*)")
        ]


async def into_a_round(share):
    await asyncio.sleep((share * ROUND_S - time.time()) % ROUND_S)


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.skipif(not shutil.which("nft"), reason="needs nftables")
async def test_1000_messages_and_the_death_of_each_node(tmp_path):
    async with Site(tmp_path) as site:
        site.build()
        for name in *site.wired, "client-1", "crowd":
            await site.start(name)
        await site.nodes["crowd"].write("first 1")
        await site.results("first", 1)

        await site.nodes["crowd"].write("calm 20")
        results = await site.results("calm", 20)
        assert collections.Counter(results.values()) == {"acknowledged": 1000}, site.lines["mix-1"]
        assert sorted(site.received("calm")) == sorted(results)

        # Three rounds for each: it dies in the first, and is started again early in the second.
        victims = site.wired
        await into_a_round(0.5)
        await site.nodes["crowd"].write(f"storm {3 * len(victims)}")
        await into_a_round(0.1)
        for victim in victims:
            await into_a_round(0.7)
            await site.nodes[victim].stop(signal.SIGKILL)
            await into_a_round(0.05)
            await asyncio.gather(site.start(victim), asyncio.sleep(2 * ROUND_S))
        results = await site.results("storm", 3 * len(victims))
        assert sorted(site.received("storm")) == sorted(results)
        await site.nodes["client-1"].stop(signal.SIGKILL)
        await site.start("client-1")
        await site.nodes["client-1"].command(
            "sphinx send server-1 back", r"sphinx: \w+: message acknowledged", 12 * ROUND_S
        )
        assert not [line for lines in site.lines.values() for line in lines if "Traceback" in line]
