"""`sphinx bench`, on a Linux node and on RIOT native."""

SIZES = (128, 256, 512, 1024)
EVERYWHERE = {
    *(f"{name} mixes={mixes}" for name in ("create", "acknowledge") for mixes in (2, 3, 4)),
    *("forward", "reply", "round mixes=3", "agreement", "agreement_fixed"),
    *(f"{name} bytes={size}" for name in ("chacha20", "hmac") for size in SIZES),
}
ON_LINUX = {
    *("p256_create mixes=2", "p256_forward", "p256_agreement"),
    *(f"aes128 bytes={size}" for size in SIZES),
}


async def test_each_case_is_timed_and_the_node_is_left_as_it_was(net):
    await net.up()
    node = net.nodes["mix-1"]
    before = await node.stats()

    await node.command("sphinx bench", "sphinx: bench: done$", timeout_s=150)

    (begin,) = net.matching("mix-1", r"sphinx: bench: begin board=(\S+) hz=0$")
    cases = net.matching("mix-1", r"sphinx: bench: (.+) runs=([1-9]\d*) us=(\d+\.\d)$")
    assert {case[1] for case in cases} >= EVERYWHERE | (ON_LINUX if begin[1] == "linux" else set())
    assert all(float(case[3]) > 0 for case in cases if case[1].startswith("create"))
    after = await node.stats()
    changed = {name for name in before if before[name] != after[name]}
    assert changed <= {"stack_max", "uptime_s"}
    assert await net.send("server-1 afterwards") == "acknowledged"
