"""Takes the readings of examples/client, and tells each sensor when to report again."""

import asyncio
import sys

import cbor2

import sphinxnet

NAME, UNIT, VALUE = 0, 1, 2  # SenML's labels in CBOR (RFC 8428)


async def on_reading(data: bytes) -> bytes:
    record = cbor2.loads(data)[0]
    value = float(record[VALUE])
    print(f"{record[NAME]!r}: {value} {record[UNIT]!r}", flush=True)
    return cbor2.dumps(10 if value > 30 else 60)  # seconds


async def main(folder: str, name: str) -> None:
    async with sphinxnet.Node(folder, name, on_reading) as node:
        await node.serve_forever()


if len(sys.argv) != 3:
    sys.exit("usage: server.py DIR NAME")
asyncio.run(main(*sys.argv[1:]))
