"""The unchanged nrf52840dk image, on emulated chips that share a radio medium."""

import shutil
import signal
from pathlib import Path

import pytest

from sphinxnet.console import Console, ProcessConsole
from sphinxnet.console.serial_port import open_serial
from sphinxnet.keygen import generate
from sphinxnet.provision import set_up_from
from sphinxnet.tasks import all_of
from support.networks import Network

PLATFORM = Path(__file__).with_name("nrf52840.repl")
STACK_BYTES = 2560

# The UART model lacks the shortcut that restarts reception, and writes a burst past the driver's
# buffer of one byte. So each byte comes by itself, in emulated time, after a STARTRX.
PRELUDE = '''
logLevel 3
emulation CreateIEEE802_15_4Medium "air"
python """
from Antmicro.Renode.Time import TimeInterval
def type_into(name, text):
    board = emulationManager.Instance.CurrentEmulation[name]
    def press(key):
        board.SystemBus.WriteDoubleWord(0x40002000, 1)
        board["sysbus.uart0"].WriteChar(key)
    for n, key in enumerate(bytearray(text.decode("hex")), 1):
        board.ScheduleAction(TimeInterval.FromMicroseconds(200 * n), lambda _, k=key: press(k))
"""
'''

# ftpan_32 looks for an erratum in the chip's ROM table, which the model lacks.
# The radio model cannot assess the channel.
LEAVE = "self.PC = self.LR"
BOARD = """
mach create "{name}"
machine LoadPlatformDescription @{platform}
sysbus LoadELF @{image}
sysbus WriteDoubleWord 0x10000060 {device_id}
cpu AddHook `sysbus GetSymbolAddress "ftpan_32"` "self.SetRegisterUlong(0, 0); {leave}"
cpu AddHook `sysbus GetSymbolAddress "_channel_is_clear"` "self.SetRegisterUlong(0, 1); {leave}"
connector Connect sysbus.radio air
emulation CreateUartPtyTerminal "{name}-line" "{line}"
connector Connect sysbus.uart0 {name}-line
"""


class Uart(Console):
    def __init__(self, name, renode):
        super().__init__(name)
        self._renode = renode

    async def write(self, line):
        await self._renode.write(f"python \"type_into('{self.name}', '{line.encode().hex()}0a')\"")


class Boards(Network):
    def _generate(self, plan):
        return generate(plan.members, plan.params)

    async def power_on(self, image, until):
        lines = {node.name: self.path / node.name for node in self.directory.nodes}
        script = PRELUDE + "".join(
            BOARD.format(
                name=name, platform=PLATFORM, image=image, device_id=n, line=line, leave=LEAVE
            )
            for n, (name, line) in enumerate(lines.items(), 1)
        )
        (self.path / "boards.resc").write_text(script)

        renode = ProcessConsole("renode")
        renode.listeners.append(lambda line: "type_into" in line or print(line))
        self.push_async_callback(renode.stop, signal.SIGKILL)
        # its other modes listen on every interface
        await renode.start(["renode", "--console", "--disable-gui", "-p", "boards.resc"], self.path)
        await until(lambda: renode.gone or all(line.exists() for line in lines.values()))
        assert not renode.gone
        for name, line in lines.items():
            uart = self.nodes[name] = Uart(name, renode)
            output = await self.enter_async_context(open_serial(name, str(line), 115200))
            output.listeners += [self.lines[name].append, uart.feed]
        await renode.write("start")
        await all_of(self.wait(name, "sphinx: ready") for name in lines)


@pytest.mark.timeout(600)
async def test_a_round_trip_between_emulated_boards(tmp_path, image, until):
    elf = image("node", "nrf52840dk")
    if not shutil.which("renode"):
        pytest.skip("needs Renode: see docs/firmware.md")
    async with Boards(tmp_path) as boards:
        boards.plan(skew_s=600, epoch_s=3600)  # emulated clocks fall behind the computer's
        await boards.power_on(elf, until)
        # a node starts only after its self-test
        await all_of(set_up_from(boards.keyring, uart) for uart in boards.nodes.values())

        message_id = await boards.queue("server-1 hello")
        await boards.nodes["client-1"].expect(f"sphinx: {message_id}: message acknowledged", 400)
        assert boards.received() == ["hello"]
        stats = await all_of(uart.stats() for uart in boards.nodes.values())
        assert sum(node["forwarded"] for node in stats) >= 4
        peak = max(node["stack_max"] for node in stats)
        print(f"peak stack: {peak} of {STACK_BYTES} bytes")
        assert peak <= STACK_BYTES - 128
