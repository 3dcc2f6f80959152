"""Short experiments, and a file that passes for a board's image. Nothing ever executes it."""

import json

IMAGE = b"\x7fELF\r\n\0testbed: version=1 board=iotlab-m3 nodes_max=64\0"
ROUTER_IMAGE = b"\x7fELF\0border_router: ready\0"
SMALL = {"clients": 1, "mixes": 2, "servers": 1}
_QUICK = {
    "network": {"delay_ms": 5, "profile": "compact", "timeout_ms": 20_000},
    "traffic": {"interval_s": 0.1, "duration_s": 0.4},
    "iotlab": {"spares": 1, "bench": False},
}


def write_plan(path, nodes=SMALL, **tables):
    lines = []
    for name, table in ({"nodes": nodes} | _QUICK | tables).items():
        lines.append(f"[{name}]")
        usual = {} if "round_s" in table else _QUICK.get(name, {})
        lines += [f"{k} = {json.dumps(v)}" for k, v in (usual | table).items()]
    path.write_text("\n".join(lines))
    return path


def assert_nothing_lost(summary):
    assert summary["complete"] and not summary["failed_nodes"]
    assert summary["offered"] == summary["acknowledged"] == summary["delivered"] > 0
    assert summary["duplicates"] == summary["wrong_payloads"] == 0
