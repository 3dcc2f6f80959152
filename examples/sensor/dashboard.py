"""A page with the latest readings, which `sphinxnet node --forward http://...` posts to it."""

import html
import json
import sys
import time
from collections import deque
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MESSAGE_MAX = 8192
PAGE = """<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="5">
<title>Readings</title><h1>Readings</h1><p>Nobody here knows which sensor sent which.</p>
<table cellpadding="4">{}</table>"""
ROW = '<tr><td>{}<td>{}<td>{:g} {}<td><meter max="40" value="{:g}"></meter>'

rows: deque[str] = deque(maxlen=200)


def row(record: dict[str, str]) -> str:
    name, unit, value = html.escape(record["n"]), html.escape(record["u"]), float(record["v"])
    return ROW.format(time.strftime("%X"), name, value, unit, value)


class Dashboard(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        try:
            length = max(0, min(int(self.headers["Content-Length"]), MESSAGE_MAX))
            rows.extendleft([row(record) for record in json.loads(self.rfile.read(length))])
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            return self.send_error(HTTPStatus.BAD_REQUEST, "not SenML in JSON")
        self.send_response(HTTPStatus.NO_CONTENT)
        return self.end_headers()

    def do_GET(self) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE.format("".join(rows.copy())).encode(errors="replace"))

    def log_message(self, *_: object) -> None:
        pass


if len(sys.argv) != 2 or not sys.argv[1].isdecimal():
    sys.exit("usage: dashboard.py PORT")
try:
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Dashboard)
except (OSError, OverflowError) as error:
    sys.exit(f"cannot listen on port {sys.argv[1]}: {error}")
print(f"http://127.0.0.1:{server.server_port}/", flush=True)
server.serve_forever()
