"""A suite that lives elsewhere, behind a command of the user's. docs/evaluation.md has the protocol."""

import json
import random
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from task import NeedsNoAction, Outcome, Refusal, Task, TaskSet, Verdict

LONGEST_CALL_S = 300


def ask(command: str, *words: str, given: object = None) -> Any:
    called = [*shlex.split(command), *words]
    ended = subprocess.run(called, input=json.dumps(given), capture_output=True, text=True, timeout=LONGEST_CALL_S)
    if ended.returncode:
        raise Refusal(f"{shlex.join(called)} failed: {ended.stderr.strip()}")
    try:
        return json.loads(ended.stdout)
    except ValueError as why:
        raise Refusal(f"{shlex.join(called)} must print JSON: {why}") from why


def field(reply: Any, name: str, kind: type, call: str) -> Any:
    if not isinstance(reply, dict) or not isinstance(reply.get(name), kind):
        raise Refusal(f"the suite's `{call}` must give {name!r} as a {kind.__name__}, and gave {json.dumps(reply)[:200]}")
    return reply[name]


@contextmanager
def prepared(command: str, binary: str, name: str, text: str, work: Path) -> Iterator[Task]:
    def reset() -> str:
        return str(field(ask(command, "reset", name), "url", str, "reset"))

    def judge(outcome: Outcome) -> Verdict:
        reply = ask(command, "judge", name, given=outcome)
        return Verdict(field(reply, "success", bool, "judge"), str(reply.get("detail", "")))

    # Some applications have no state until a browser has opened them.
    subprocess.run([binary, "observe", reset(), f"--out={work / 'start.png'}"], capture_output=True, check=True, timeout=LONGEST_CALL_S)
    if judge({"status": "done", "answer": "", "data": None}).success:
        raise NeedsNoAction
    yield Task(text, reset(), judge)


def shuffled(listed: list[dict[str, str]], seed: int) -> list[dict[str, str]]:
    """The groups take turns, so that any stretch of the order has tasks of them all."""
    chance = random.Random(seed)
    groups = defaultdict(list)
    for task in chance.sample(listed, len(listed)):
        groups[task.get("group")].append(task)
    return [task for turn in zip_longest(*groups.values()) for task in turn if task]


def draw(command: str, binary: str, seed: int | None, skip: int, count: int | None) -> TaskSet:
    listed = ask(command, "list")
    for task in listed:
        for name in ("name", "text"):
            field(task, name, str, "list")
    if len({task["name"] for task in listed}) < len(listed):
        raise Refusal("two of the suite's tasks have the same name")
    ordered = listed if seed is None else shuffled(listed, seed)
    return {task["name"]: partial(prepared, command, binary, task["name"], task["text"]) for task in ordered[skip:][:count]}
