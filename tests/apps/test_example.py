"""examples/server.py. The sensor's side is in test_routing.py."""

import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
# [{0: "temperature", 1: "Cel", 2: 4([-1, ...
READING = b"\x81\xa3\x00\x6btemperature\x01\x63Cel\x02\xc4\x82\x20"


async def test_the_server_answers_readings_and_outlives_nonsense(linux, run_nodes):
    linux.plan(answer_ms=30_000, link_ms=100, link_tries=16, delay_ms=1)
    sensor = await run_nodes("mix-1", "mix-2", "client-1")
    server = linux.console("server-1")
    await server.start([sys.executable, EXAMPLES / "server.py", linux.folder.path, "server-1"])

    assert await sensor.send("server-1", READING + b"\x18\xd7") == b"\x18\x3c"
    assert await sensor.send("server-1", b"not SenML") == b""
    assert await sensor.send("server-1", READING + b"\x19\x01\x5e") == b"\x0a"

    assert await server.stop() == 0
    shown = [match[1] for match in linux.matching("server-1", "'temperature': (.*) 'Cel'")]
    assert shown == ["21.5", "35.0"]
