"""What every task set gives the runner."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Outcome = dict[str, Any]


class Refusal(Exception):
    """Bad input or a missing program. The message names the fix."""


class NeedsNoAction(Exception):
    """The task passes as it is set up, so it can tell nothing of an agent."""


@dataclass
class Verdict:
    success: bool | None  # None where no site can be asked.
    detail: str = ""


@dataclass
class Task:
    text: str
    url: str
    judge: Callable[[Outcome], Verdict]
    flags: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)


# Each task by its name. Entering it, with an empty working folder, sets its site up.
TaskSet = dict[str, Callable[[Path], AbstractContextManager[Task]]]


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass

    def body(self) -> bytes:
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def answer(self, content: bytes, kind: str = "text/html; charset=utf-8", status: int = 200, **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": str(len(content)), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(content)


class Server(ThreadingHTTPServer):
    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that ends hangs up in the middle of its requests."""


@contextmanager
def serving(handler: type[BaseHTTPRequestHandler]) -> Iterator[Server]:
    with Server(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
