"""Extracts a list with a field from each row's own page, in one tab and in several, with a scripted model.

python benches/details.py target/release/browse-url [PAGES]
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

PAGES = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
ROWS_A_PAGE = 100
LATENCY_SECONDS = 0.2
DETAIL_FIELDS = [{"name": "sku", "selector": "h1"}, {"name": "price", "column": "Price", "as": "number"}]
LIST = {"rows": "li", "fields": [{"name": "name"}], "details": {"link": "a"}}


class Run:
    """What the server has seen of the present run."""

    def __init__(self, extract: dict[str, Any]) -> None:
        self.replies: dict[str, list[Any]] = {
            "actions": [{"actions": [extract]}, {"actions": [{"type": "done", "answer": "Copied."}]}],
            "rows": [LIST, {"rows": "body", "fields": DETAIL_FIELDS}],
            "subgoals": [{"subgoals": [{"goal": "Copy", "evidence": "Rows"}]}],
            "accept": [{"reason": "Fine.", "accept": True}],
        }
        self.calls = 0
        self.detail_requests = 0


run = Run({})


class Server(BaseHTTPRequestHandler):
    """The site, and the model."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: object) -> None:
        pass

    def answer(self, kind: str, body: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self) -> None:
        section, _, tail = self.path[1:].partition("/")
        html = ""
        if section == "item":
            run.detail_requests += 1
            html = f"<h1>SKU-{tail}</h1><dl><dt>Colour<dd>Red<dt>Price<dd>${int(tail):,}<sup>50</sup></dl>"
        elif section == "list":
            rows = range(int(tail), min(int(tail) + ROWS_A_PAGE, PAGES))
            html = "<ul>" + "".join(f"<li><a href=/item/{n}>Item {n}</a>" for n in rows) + "</ul>"
            html += f"<a href={rows.stop}>Next</a>" if rows.stop < PAGES else ""
        time.sleep(LATENCY_SECONDS if html else 0)
        self.answer("text/html", f"<!doctype html><html lang=en>{html}")

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        fields = request["response_format"]["json_schema"]["schema"]["properties"]
        run.calls += 1
        reply = next(replies for field, replies in run.replies.items() if field in fields).pop(0)
        self.answer("application/json", json.dumps({"choices": [{"message": {"content": json.dumps(reply)}}]}))


def megabytes(process: int) -> tuple[float, float]:
    """The proportional memory of a process, and that of its descendants."""
    try:
        rollup = Path(f"/proc/{process}/smaps_rollup").read_text()
        children = [child for file in Path(f"/proc/{process}/task").glob("*/children") for child in file.read_text().split()]
    except OSError:
        return 0, 0
    own = int(rollup.partition("Pss:")[2].partition("kB")[0] or 0) / 1024
    return own, sum(sum(megabytes(int(child))) for child in children)


def measure(name: str, origin: str, extract: dict[str, Any]) -> float:
    global run
    run = Run(extract)
    marks = [PAGES // 5, PAGES // 2, PAGES * 19 // 20]
    memory: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "rows.json")
        flags = ["--task", "Copy", "--start-url", f"{origin}/list/0", "--model", "openai/scripted", "--base-url", origin]
        began = time.monotonic()
        env = {**os.environ, "BROWSE_URL_HOME": folder}
        child = subprocess.Popen([sys.argv[1], *flags, "--output", output], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while child.poll() is None:
            if marks and run.detail_requests >= marks[0]:
                memory.append("{:.0f} + {:.0f} MB at page {}".format(*megabytes(child.pid), marks.pop(0)))
            time.sleep(0.05)
        seconds = time.monotonic() - began
        rows = json.loads(output.read_text())
    if rows != [{"name": f"Item {n}", "sku": f"SKU-{n}", "price": n + 0.5} for n in range(PAGES)]:
        sys.exit(f"{name}: the rows are not exact")
    print(f"{name}: exact in {seconds:.0f} s and {run.calls} model calls; {', '.join(memory)}", flush=True)
    return seconds


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Server)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    origin = f"http://127.0.0.1:{server.server_port}"
    several = measure("as a model asks", origin, {"type": "extract", "text": "names, SKUs and prices"})
    in_one_tab = {**LIST, "type": "extract", "details": {"link": "a", "fields": DETAIL_FIELDS, "tabs": 1}}
    print(f"{measure('in one tab', origin, in_one_tab) / several:.1f} times as fast")


if __name__ == "__main__":
    main()
