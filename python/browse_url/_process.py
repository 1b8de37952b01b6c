"""The `browse-url` program as a child process. src/cli/commands/driver.rs has the other end of the pipes."""

import contextlib
import json
import os
import queue
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Mapping
from importlib import metadata
from typing import IO, Any

from ._errors import BrowseUrlError, MissingError

RECORD_SEPARATOR = b"\x1e"
SECONDS_TO_END = 60
"""How long a cancelled run may take to save its login and close its browser."""


def program() -> str:
    """The one that was installed with this package, unless BROWSE_URL_BINARY names another."""
    if chosen := os.environ.get("BROWSE_URL_BINARY"):
        return chosen
    with contextlib.suppress(metadata.PackageNotFoundError):
        for file in metadata.files("browse-url") or []:
            if file.name in ("browse-url", "browse-url.exe"):
                return str(file.locate())
    raise MissingError("the browse-url program is not installed: install the wheel, or set BROWSE_URL_BINARY")


def read_lines(pipe: IO[bytes], lines: "queue.SimpleQueue[bytes]") -> None:
    """Keeps reading, so that a slow caller never holds the run up. The last line is empty."""
    with pipe:
        for line in pipe:
            lines.put(line)
    lines.put(b"")


def close_quietly(pipe: IO[bytes]) -> None:
    with contextlib.suppress(OSError):
        pipe.close()


class Process:
    """Closing its input cancels the run, so it also ends when this program does, or drops it."""

    def __init__(self, arguments: list[str], env: Mapping[str, str], shows_log: bool) -> None:
        self._log = tempfile.TemporaryFile()
        stderr = None if shows_log else self._log
        command = [program(), *arguments]
        try:
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, env={**os.environ, **env})
        except OSError as error:
            self._log.close()
            raise BrowseUrlError(f"{command[0]} cannot be started: {error}") from error
        assert self._child.stdin and self._child.stdout
        self._input = self._child.stdin
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._result = bytearray()
        self.cancel = weakref.finalize(self, close_quietly, self._input)
        weakref.finalize(self, close_quietly, self._log)
        threading.Thread(target=read_lines, args=(self._child.stdout, self._lines), daemon=True).start()

    def send(self, message: object) -> None:
        line = json.dumps(message).encode() + b"\n"
        # If the run has ended meanwhile, its result says why.
        with contextlib.suppress(OSError, ValueError):
            self._input.write(line)
            self._input.flush()

    def receive(self) -> dict[str, Any] | None:
        """The next event or request, or None once the program has ended."""
        while line := self._lines.get():
            if line.startswith(RECORD_SEPARATOR):
                message: dict[str, Any] = json.loads(line[1:])
                return message
            self._result += line
        # For whoever asks next.
        self._lines.put(b"")
        return None

    def close(self) -> None:
        """Returns when the program and its browser are gone."""
        self.cancel()
        try:
            self._child.wait(SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()

    def result(self) -> dict[str, Any]:
        """The object of `--json`, once the program has been closed."""
        while self.receive():
            pass
        try:
            result: dict[str, Any] = json.loads(self._result)
        except ValueError:
            self._log.seek(0)
            last_words = "\n".join(self._log.read().decode(errors="replace").splitlines()[-10:])
            raise BrowseUrlError(f"browse-url ended with code {self._child.returncode} and no result\n{last_words}") from None
        return result
