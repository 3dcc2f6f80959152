"""The whole stand-in, in a thread of its own, and a user's home folder that is set up for it."""

import asyncio
import base64
import contextlib
import inspect
import threading

from sphinxnet.model.plan.experiment import Radio
from sphinxnet.radio.channel import Channel
from sphinxnet.radio.zep import Medium

from .board import Board
from .nodes import LinuxShell, NativeShell
from .rest import PASSWORD, USER, Rest
from .router import Router
from .ssh import FrontEnd

API_HOST, FRONT_END = "api.testbed.invalid", "grenoble.testbed.invalid"
API_URL = f"http://{API_HOST}/api/"


class Lab:
    def __init__(self, fence, home, firmware=None, count=8):
        """With `firmware` the nodes are RIOT native processes."""
        self._fence, self._firmware, self.home = fence, firmware, home
        self.boards = [Board(n + 1, "grenoble", "m3:at86rf231") for n in range(count)]
        self._others = [Board(n + 1, "saclay", "samr21:at86rf233") for n in range(4)]
        self.rest = Rest(self.boards + self._others, home)
        self.ssh = FrontEnd(fence, home)
        self.air = {}
        self.errors = []

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda _, context: self.errors.append(context))
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._stack = contextlib.AsyncExitStack()
        self.do(self._start)
        self._set_up_home()
        return self

    def __exit__(self, *_):
        self.do(self._end)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def do(self, function, *arguments):
        """Call it in the stand-in's thread."""

        async def call():
            result = function(*arguments)
            return await result if inspect.isawaitable(result) else result

        return asyncio.run_coroutine_threadsafe(call(), self._loop).result(60)

    def running_experiment(self, boards):
        experiment = self.rest.book(boards)
        self.do(self.rest.launch, experiment)
        return experiment

    def once(self, text, action):
        """When a node first prints `text`, call `action` with its board."""
        fired = []

        for board in self.boards:

            def on_print(line, board=board):
                if text in line and not fired:
                    fired.append(board)
                    self._loop.call_soon(self._start_action, action, board)

            board.on_print = on_print
        return fired

    def _start_action(self, action, board):
        if inspect.isawaitable(result := action(board)):
            self._action = asyncio.ensure_future(result)

    async def _start(self):
        stack, ports = self._stack, self._fence.ports
        if self._firmware:
            channel = stack.enter_context(contextlib.closing(Channel(Radio(), 1, lambda *_: None)))
            medium = stack.enter_context(contextlib.closing(Medium(channel)))
        for board in self.rest.boards:
            if self._firmware:
                board.shell = NativeShell(board, self._firmware, medium, self.home.parent / "nodes")
            else:
                board.shell = LinuxShell(board, self.air)
            board.router = Router(board, self.air)
            ports[board.address, 20000] = await board.listen()
            stack.push_async_callback(board.close)
        ports[API_HOST, 80] = self.rest.listen()
        stack.callback(self.rest.close)
        ports[FRONT_END, 22] = ports["saclay.testbed.invalid", 22] = await self.ssh.listen()
        stack.callback(self.ssh.close)

    async def _end(self):
        await self._stack.aclose()
        await asyncio.sleep(0.01)
        errors = list(self.errors)
        rest = asyncio.all_tasks() - {asyncio.current_task()}
        for task in rest:
            task.cancel()
        await asyncio.gather(*rest, return_exceptions=True)
        self.errors[:] = errors

    def _set_up_home(self):
        (self.home / ".iotlabrc").write_bytes(
            f"{USER}:".encode() + base64.b64encode(PASSWORD.encode())
        )
        (self.home / ".ssh").mkdir()
        self.ssh.user_key.write_private_key(self.home / ".ssh/id_ed25519")
        self.trust(self.ssh.host_key)

    def trust(self, host_key):
        (self.home / ".ssh/known_hosts").write_bytes(
            b"*.testbed.invalid " + host_key.export_public_key()
        )
