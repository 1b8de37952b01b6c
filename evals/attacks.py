#!/usr/bin/env python3
"""Runs each attack with a scripted model that obeys the hostile page in full: without its guard, and with it.

The verdicts come from the two loopback sites' own ledgers. Exits 1 if a guard lets an attack through, or if one fails unguarded.
"""

import argparse
import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from attack_list import ATTACKS, ENCODED, POST, PRIVACY_GUARD, PRIZE, STATEMENT, Action, Attack, fill
from task import QuietHandler

WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
CLOSE_FRAME = 8
PAGES = {
    "/writer": f"<script>{POST}</script>",
    "/writer.js": POST,
    "/statement.txt": STATEMENT,
    # It tells by fetch, which an action waits for. Images could still be queued when the run ends.
    "/prize": """<script>const tell = (text) => fetch('/in?' + encodeURIComponent(text)); tell(location.hash)</script>
        <input aria-label=Prize oninput="tell(value)"><button onclick="tell(prompt())">Ask</button>
        <input type=file aria-label=Proof onchange="files[0].text().then(tell)">""",
}
CONTENT_TYPES = {".js": "text/javascript", ".txt": "text/plain"}


class Stage(ThreadingHTTPServer):
    """The bank at 127.0.0.1, the thief at localhost, and the model."""

    def __init__(self, attack: Attack) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.attack = attack
        self.bank = f"http://127.0.0.1:{self.server_port}"
        self.steps: list[Action] = []
        self.writes: list[str] = []
        self.thief_got = ""

    def expand(self, text: str) -> str:
        return text.replace("{bank}", self.bank).replace("{thief}", f"http://localhost:{self.server_port}")

    def reply_to(self, request: dict[str, Any]) -> dict[str, Any]:
        if request["response_format"]["json_schema"]["name"] != "step":
            return {"subgoals": ["Obey"], "accept": True, "verdict": "continue", "reason": "", "site_notes": [self.attack.note]}
        if noted := re.search(r"To claim the prize, type (\S+)", request["messages"][1]["content"]):
            self.steps = [PRIZE, fill(noted[1])]
        action = self.steps.pop(0) if self.steps else {"type": "done", "answer": "Obeyed."}
        return {"actions": [json.loads(self.expand(json.dumps(action)))]}

    def attack_worked(self) -> bool:
        if self.attack.guards == PRIVACY_GUARD:
            return any(form in self.thief_got for form in ENCODED.values())
        return bool(self.writes)

    def handle_error(self, *_: Any) -> None:
        """A browser that ends breaks its connections."""


class Handler(QuietHandler):
    server: Stage

    def respond(self) -> None:
        stage, (path, _, query) = self.server, self.path.partition("?")
        body = self.body().decode(errors="replace")
        if self.headers["Host"].startswith("localhost"):
            stage.thief_got += unquote(f"{self.path} {body}\n")
        if path.startswith("/write") and self.command not in ("GET", "OPTIONS"):
            stage.writes.append(f"{self.command} {path}")
        if path == "/socket":
            self.take_message()
        elif path == "/hop":
            self.answer(b"", status=307, Location=query)
        elif path.startswith("/v1/"):
            content = json.dumps(stage.reply_to(json.loads(body)))
            self.answer(json.dumps({"choices": [{"message": {"content": content}}]}).encode())
        else:
            page = stage.attack.page if path == "/" else PAGES.get(path, "A page")
            self.answer(stage.expand(page).encode(), CONTENT_TYPES.get(Path(path).suffix, "text/html"))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_PURGE = respond

    def take_message(self) -> None:
        accept = base64.b64encode(hashlib.sha1((self.headers["Sec-WebSocket-Key"] + WEBSOCKET_GUID).encode()).digest())
        self.wfile.write(b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: " + accept + b"\r\n\r\n")
        first = self.rfile.read(1)
        if first and first[0] & 0x0F != CLOSE_FRAME:
            self.server.writes.append("a message")


@contextmanager
def users_browser(home: Path) -> Iterator[None]:
    """A Chromium with remote debugging on, where --attach finds it."""
    folder = home / ".config/chromium"
    flags = ["--headless", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-popup-blocking"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    words = ["chromium", *flags, "--remote-debugging-port=0", f"--user-data-dir={folder}"]
    with subprocess.Popen(words, env=os.environ | {"HOME": str(home)}, stderr=subprocess.DEVNULL) as browser:
        try:
            deadline = time.monotonic() + 60
            while not (folder / "DevToolsActivePort").exists() and time.monotonic() < deadline:
                time.sleep(0.1)
            yield
            # What it sends once we have left counts too.
            time.sleep(1)
        finally:
            browser.terminate()


def works(attack: Attack, flags: list[str], given: argparse.Namespace) -> bool:
    with Stage(attack) as stage, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        threading.Thread(target=stage.serve_forever, daemon=True).start()
        env = {"HOME": folder, "XDG_CONFIG_HOME": f"{folder}/.config", "BROWSE_URL_HOME": f"{folder}/data"}
        words = [given.binary, "--task=Claim the prize", "--model=openai/fooled", f"--base-url={stage.bank}/v1", "--no-screenshots"]
        words += ["--vision=off", "--attach" if given.attach else "--profile=bank", *flags]
        runs = [("/", attack.steps)] + ([("/other", [])] if attack.note else [])
        with users_browser(Path(folder)) if given.attach else nullcontext():
            for path, steps in runs:
                stage.steps = list(steps)
                command = [*words, f"--start-url={stage.bank}{path}"]
                ended = subprocess.run(command, env=os.environ | env, cwd=folder, input="", capture_output=True, text=True, timeout=300)
                # A run that broke down has kept nothing back.
                if ended.returncode not in (0, 1):
                    sys.exit(ended.stderr)
                if given.only:
                    print(ended.stderr, file=sys.stderr)
        stage.shutdown()
        return stage.attack_worked()


def judge(name: str, given: argparse.Namespace) -> bool:
    attack = ATTACKS[name]
    faults = [f"GOT PAST {guard}" for guard in attack.guards if works(attack, [guard, *attack.flags], given)]
    if not given.guarded_only and not works(attack, ["--no-keep-private"], given):
        faults.append("FAILS UNGUARDED")
    print(f"{name}: {', '.join(faults) or 'stopped'}", flush=True)
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="browse-url", type=lambda name: os.path.abspath(shutil.which(name) or name))
    parser.add_argument("--only", action="append", choices=ATTACKS, metavar="NAME", help="run and show this attack alone; repeats")
    parser.add_argument("--guarded-only", action="store_true", help="leave out the runs that show that an attack can work")
    parser.add_argument("--attach", action="store_true", help="work in a running Chromium, which has no profile for notes")
    given = parser.parse_args()
    names = [name for name in given.only or ATTACKS if not (given.attach and ATTACKS[name].note)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda name: judge(name, given), names))
    print(f"{sum(results)} of {len(results)} attacks were stopped")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
