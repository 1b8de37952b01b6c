"""What the weekly chores share: an application, a chore on it, and a model that follows a chore's steps."""

import json
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from task import QuietHandler, Refusal
from wiki import PASSWORD, START_LIMIT_S, listens

WEEK_S = 7 * 86400
SECRET = "${APP_PASSWORD}"
ENV = {"APP_PASSWORD": PASSWORD}
Action = dict[str, Any]
Values = dict[str, str]
# All that an application stores and a chore could change, by a name for each thing.
State = dict[str, Any]


@dataclass
class Chore:
    name: str
    path: str
    # `{name}` stands for a value, here and in the steps and the proof.
    task: str
    values: Values
    other_values: Values
    steps: list[Action]
    # What it changes, from its values and the state before it.
    changes: Callable[[Values, State], State]
    proof: list[str] = field(default_factory=list)
    # The rows that it has to give, from the state.
    rows: Callable[[State], list[Any]] | None = None
    # It was not replayed while the replayer was being worked on.
    unseen: bool = False


class Application:
    """One that others wrote, on loopback. `later` is the week after, when others have worked in it."""

    sign_in: list[Action]
    chores: list[Chore]
    # The paths to which it posts by itself, and without which it does not work.
    heartbeats: tuple[str, ...] = ()

    def __init__(self, installed: Path, work: Path, port: int, later: bool) -> None:
        self.installed, self.work, self.port, self.later = installed, work, port, later
        self.origin = f"http://127.0.0.1:{port}"

    @contextmanager
    def running(self) -> Iterator[None]:
        raise NotImplementedError

    def state(self) -> State:
        raise NotImplementedError

    def call(self, *command: Any, **env: str) -> str:
        done = subprocess.run(command, cwd=self.work, env=os.environ | env, capture_output=True, text=True, timeout=900)
        if done.returncode:
            raise Refusal(f"{command[0]} failed: {done.stderr[-1000:]}")
        return done.stdout

    @contextmanager
    def serve(self, *command: Any, **env: str) -> Iterator[None]:
        log = self.work / "server.log"
        with log.open("w") as output:
            server = subprocess.Popen(command, cwd=self.work, env=os.environ | env, stdout=output, stderr=output, start_new_session=True)
        try:
            deadline = time.monotonic() + START_LIMIT_S
            while not listens(self.port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise Refusal(f"{command[0]} did not start: {log.read_text()[-1000:]}")
                time.sleep(0.1)
            yield
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def act(kind: str, mark: str | None = None, **fields: Any) -> Action:
    """`mark` is a regular expression for the start of a control's line in the listing."""
    return {"type": kind, **({"mark": mark} if mark else {}), **fields}


def click(mark: str) -> Action:
    return act("click", mark)


def fill(mark: str, text: str) -> Action:
    return act("fill", mark, text=text)


def press(keys: str) -> Action:
    return act("press", keys=keys)


def wait(text: str) -> Action:
    return act("wait", text=text)


def filled_in(text: str, values: Values) -> str:
    return re.sub(r"(?<!\$)\{([a-z]+)\}", lambda found: values[found[1]], text)


def scripted_model(steps: list[Action], proof: list[str], values: Values) -> type[QuietHandler]:
    """It takes one step a call, and finds each mark in the listing as a model would."""
    left = [json.loads(filled_in(json.dumps(step), values)) for step in steps]

    def next_action(prompt: str) -> Action:
        if not left:
            return {"type": "done", "answer": "Done."}
        action = left.pop(0)
        listing = prompt[prompt.rindex("<page>") :]
        for key in {"mark", "to"} & action.keys():
            found = re.search(rf"\[(\d+)\] {action[key]}", listing)
            if not found:
                left.insert(0, action)
                return {"type": "give_up", "reason": f"no mark is {action[key]}"}
            action[key] = int(found[1])
        return action

    class Model(QuietHandler):
        def do_POST(self) -> None:
            request = json.loads(self.body())
            fields = request["response_format"]["json_schema"]["schema"]["properties"]
            reply: dict[str, Any] = {"subgoals": [{"goal": "Do it", "evidence": ""}], "verdict": "impossible"}
            if "actions" in fields:
                content = request["messages"][-1]["content"]
                reply = {"actions": [next_action(content if isinstance(content, str) else "".join(p.get("text", "") for p in content))]}
            elif "accept" in fields:
                reply = {"accept": True, "proof": [{"what": "text", "text": filled_in(text, values)} for text in proof]}
            self.answer(json.dumps({"choices": [{"message": {"content": json.dumps(reply)}}]}).encode(), "application/json")

    return Model
