"""The REST API, by the swagger.yaml of github.com/iot-lab/iot-lab-client."""

import asyncio
import base64
import concurrent.futures
import contextlib
import email
import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

USER, PASSWORD = "alice", "correct-horse-7"
ACTIVE = ("Waiting", "Launching", "Running")


class Refusal(Exception):
    """Its arguments are the status and the message."""


@dataclass
class Experiment:
    id: int
    name: str
    minutes: int
    boards: list
    state: str = "Waiting"
    images: list = field(default_factory=list)

    def describe(self):
        return {
            "id": self.id,
            "name": self.name,
            "user": USER,
            "nb_nodes": len(self.boards),
            "state": self.state,
            "submitted_duration": self.minutes,
            "effective_duration": 0,
        }


class Rest:
    def __init__(self, boards, home):
        self.boards, self._home = boards, home
        self.experiments, self.profiles, self.requests = {}, {}, []
        self.node_lists = []
        self.launches = True
        self.before, self.after = {}, {}
        """By a pattern for `METHOD path`: coroutine functions, which may wait or refuse."""

    def listen(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.rest, self._server.loop = self, asyncio.get_running_loop()
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self._server.server_port

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def active(self):
        return [e.id for e in self.experiments.values() if e.state in ACTIVE]

    def book(self, boards, name="by_hand", minutes=60):
        for board in boards:
            board.state = "Busy"
        number = 4711 + len(self.experiments)
        self.experiments[number] = Experiment(number, name, minutes, boards)
        return self.experiments[number]

    async def launch(self, experiment):
        await asyncio.gather(*(b.reset() for b in experiment.boards if "deploy" not in b.fails))
        for board in experiment.boards:
            board.serial_stuck = board.archi.startswith("nrf52840dk") and not experiment.images
        experiment.state = "Running"

    async def stop(self, experiment):
        experiment.state = "Stopped"
        self.flush(experiment)
        for board in experiment.boards:
            board.state = "Alive"
            board.drop()
            await board.shell.halt()

    def flush(self, experiment):
        folder = self._home / ".iot-lab" / str(experiment.id) / "consumption"
        folder.mkdir(parents=True, exist_ok=True)
        for board in experiment.boards:
            if board.metered:
                (folder / f"{board.name.replace('-', '_')}.oml").write_text(board.consumption())

    async def answer(self, method, url, headers, body):
        request = f"{method} {urlsplit(url).path.removeprefix('/api/')}"
        self.requests.append(request)
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if (
            request not in ("GET sites", "GET nodes")
            and headers["Authorization"] != f"Basic {login}"
        ):
            raise Refusal(401, "Unauthorized")
        await _run(self.before, request)
        answer = await self._route(request, dict(parse_qsl(urlsplit(url).query)), headers, body)
        await _run(self.after, request)
        return answer

    async def _route(self, request, query, headers, body):
        match request.replace(" ", "/").split("/"):
            case ["GET", "user"]:
                return {"login": USER}
            case ["GET", "sites"]:
                return {"items": [{"site": site} for site in {b.site for b in self.boards}]}
            case ["GET", "nodes"]:
                nodes = [board.describe() for board in self.boards]
                return {"items": [node for node in nodes if query.items() <= node.items()]}
            case ["GET", "experiments"]:
                found = [e for e in self.experiments.values() if e.state in query["state"]]
                return {"items": [experiment.describe() for experiment in found]}
            case ["POST", "experiments"]:
                return self._submit(_parts(headers, body))
            case ["POST", "monitoring"]:
                profile = json.loads(body)
                self.profiles[profile["profilename"]] = profile
                return profile
            case ["DELETE", "monitoring", name]:
                del self.profiles[name]
                return None
            case [method, "experiments", number, *rest] if int(number) in self.experiments:
                return await self._about(self.experiments[int(number)], method, rest, headers, body)
        raise Refusal(404, "Not found")

    async def _about(self, experiment, method, rest, headers, body):
        match [method, *rest]:
            case ["GET"]:
                if experiment.state == "Launching":
                    await self.launch(experiment)
                elif experiment.state == "Waiting" and self.launches:
                    experiment.state = "Launching"
                return experiment.describe()
            case ["GET", "nodes"]:
                return {"items": [board.describe() for board in reversed(experiment.boards)]}
            case ["GET", "deployment"]:
                return _outcome(experiment.boards, "deploy")
            case ["DELETE"] if experiment.state in ACTIVE:
                await self.stop(experiment)
                return {"id": experiment.id, "status": "Delete request registered"}
            case ["POST", "nodes", "flash"] if experiment.state == "Running":
                parts = _parts(headers, body)
                experiment.images.append(parts["sphinx.elf"])
                boards = self._chosen(experiment, parts["nodes.json"])
                for board in boards if b"border_router" in parts["sphinx.elf"] else ():
                    await board.shell.halt()
                    board.shell = board.router
                return await self._reset(boards, "flash")
            case ["POST", "nodes", "reset"] if experiment.state == "Running":
                return await self._reset(self._chosen(experiment, body), "reset")
            case ["POST", "nodes", "stop"] if experiment.state == "Running":
                for board in (boards := self._chosen(experiment, body)):
                    await board.shell.halt()
                    board.serial_stuck = False
                return _outcome(boards, "stop")
            case ["POST", "nodes", "start"] if experiment.state == "Running":
                return await self._reset(self._chosen(experiment, body), "start")
            case ["POST", "nodes", "monitoring", name] if experiment.state == "Running":
                return self._monitor(self._chosen(experiment, body), self.profiles[name])
        raise Refusal(500, f"Experiment {experiment.id} is {experiment.state}")

    def _submit(self, parts):
        wanted = json.loads(parts["new_exp.json"])
        (alias,), (firmware,) = wanted["nodes"], wanted["firmwareassociations"]
        assert wanted["type"] == "alias" and firmware["nodes"] == [alias["alias"]]
        assert re.fullmatch(r"\w+", wanted["name"]) and type(wanted["duration"]) is int
        properties = alias["properties"]
        key = (properties["site"], properties["archi"], "Alive")
        free = [board for board in self.boards if (board.site, board.archi, board.state) == key]
        if len(free) < alias["nbnodes"]:
            raise Refusal(500, "There are not enough resources for your request")
        experiment = self.book(free[: alias["nbnodes"]], wanted["name"], wanted["duration"])
        experiment.images.append(parts[firmware["firmwarename"]])
        return {"id": experiment.id}

    def _chosen(self, experiment, text):
        self.node_lists.append(addresses := json.loads(text))
        return [board for board in experiment.boards if board.address in addresses or not addresses]

    async def _reset(self, boards, command):
        await asyncio.gather(*(board.reset() for board in boards if command not in board.fails))
        return _outcome(boards, command)

    def _monitor(self, boards, profile):
        settings = profile["consumption"]
        assert settings["power"] and profile["power"] == "dc"
        for board in boards:
            if "monitoring" not in board.fails:
                board.metered = (time.time(), 2 * settings["period"] * settings["average"] / 1e6)
        return _outcome(boards, "monitoring")


async def _run(hooks, request):
    for pattern, hook in list(hooks.items()):
        if re.fullmatch(pattern, request):
            await hook()


def _outcome(boards, command):
    outcome = {}
    for board in boards:
        outcome.setdefault("1" if command in board.fails else "0", []).append(board.address)
    return outcome


def _parts(headers, body):
    form = email.message_from_bytes(f"Content-Type: {headers['Content-Type']}\n\n".encode() + body)
    return {part.get_filename(): part.get_payload(decode=True) for part in form.get_payload()}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        work = self.server.rest.answer(self.command, self.path, self.headers, body)
        try:
            answer = asyncio.run_coroutine_threadsafe(work, self.server.loop).result()
            status = 204 if answer is None else 200
        except Refusal as refusal:
            status, message = refusal.args
            answer = {"code": status, "message": message}
        except concurrent.futures.CancelledError:
            return
        with contextlib.suppress(OSError):  # the client may have given up
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"" if answer is None else json.dumps(answer).encode())

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass
