#!/usr/bin/env python3
"""Runs browse-url on a task set, and takes each verdict from the site. Flags after `--` go to browse-url."""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import dokuwiki
import mediawiki
import outside
import published
import wob
from task import NeedsNoAction, Refusal, Task, TaskSet

# What browse-url gets beyond its --timeout to save and close.
GRACE_S = 120
POLL_S = 0.05
Result = dict[str, Any]


def options(words: list[str]) -> argparse.Namespace:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--binary", default="browse-url", help="the program to run (default: the one on the PATH)")
    common.add_argument("--only", action="append", metavar="NAME", help="run this task alone; repeats")
    common.add_argument("--list", action="store_true", help="print the tasks' names, and run none")
    common.add_argument("--results", type=Path, metavar="FILE", help="add a JSON line for each task; those already in it are not run again")
    common.add_argument("--timeout", type=int, default=1800, metavar="SECONDS", help="for each task (default: 1800)")
    parser = argparse.ArgumentParser(description=__doc__)
    sets = parser.add_subparsers(dest="set", required=True)
    drawn = sets.add_parser("miniwob", parents=[common], help="a seeded draw of MiniWoB++ pages")
    drawn.add_argument("--seed", type=int, nargs="+", required=True, help="with several, the last one's draw leaves out the earlier draws")
    drawn.add_argument("--count", type=int, default=30, choices=range(1, 131), metavar="N")
    sets.add_parser("wikis", parents=[common], help="ten tasks on Debian's DokuWiki and MediaWiki")
    sets.add_parser("file", parents=[common], help="a WebVoyager or Online-Mind2Web task file").add_argument("file", type=Path)
    suite = sets.add_parser("suite", parents=[common], help="a suite behind a command of yours")
    suite.add_argument("command", help="is run with `list`, `reset NAME` and `judge NAME`")
    suite.add_argument("--seed", type=int, help="shuffle the tasks, with their groups in turn")
    suite.add_argument("--skip", type=int, default=0, metavar="N", help="leave out the first N, as those of earlier rounds")
    suite.add_argument("--count", type=int, metavar="N")
    return parser.parse_args(words)


def task_set(given: argparse.Namespace, binary: str) -> TaskSet:
    if given.set == "miniwob":
        tasks = wob.draw(binary, given.seed, given.count)
    elif given.set == "suite":
        tasks = outside.draw(given.command, binary, given.seed, given.skip, given.count)
    else:
        tasks = published.read(given.file) if given.set == "file" else dokuwiki.TASKS | mediawiki.TASKS
    if unknown := set(given.only or []) - set(tasks):
        raise Refusal(f"there is no task {min(unknown)!r}: --list shows them")
    return {name: task for name, task in tasks.items() if name in (given.only or tasks)}


class Watch:
    """Follows a run's events. When the check refuses an answer, the site says whether it was right to."""

    def __init__(self, file: Path, task: Task) -> None:
        self.file, self.task = file, task
        self.seen = 0
        self.counts = {"calls": 0, "right_refusals": 0, "needless_refusals": 0}

    def catch_up(self) -> None:
        whole_lines = self.file.read_bytes().split(b"\n")[:-1] if self.file.exists() else []
        for event in map(json.loads, whole_lines[self.seen :]):
            self.counts["calls"] += "tokens" in event
            if event["event"] == "checked" and not event["accepted"]:
                success = self.task.judge({"status": "done", "answer": "", "data": None}).success
                self.counts["right_refusals"] += success is False
                self.counts["needless_refusals"] += success is True
        self.seen = len(whole_lines)

    def run(self, words: list[str], timeout: float) -> tuple[str, str]:
        """Returns what the program printed."""
        deadline = time.monotonic() + timeout
        pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([*words, f"--events={self.file}"], env=os.environ | self.task.env, text=True, **pipes) as child:
            try:
                while time.monotonic() < deadline:
                    with suppress(subprocess.TimeoutExpired):
                        printed = child.communicate(timeout=POLL_S)
                        self.catch_up()
                        return printed
                    self.catch_up()
                raise subprocess.TimeoutExpired(words[0], timeout)
            finally:
                child.kill()


def attempt(command: list[str], task: Task, work: Path, timeout: int) -> Result:
    """The working folder stays the caller's, so that their `.env` is found."""
    words = [*command, f"--task={task.text}", f"--start-url={task.url}", f"--timeout={timeout}", f"--download-dir={work}", "--json"]
    began = time.monotonic()
    watch = Watch(work / ".events.jsonl", task)
    stdout, stderr = watch.run(words + task.flags, timeout + GRACE_S)
    outcome = json.loads(stdout or "{}")
    problem = outcome.get("error") or {}
    # Neither says anything of the agent, and the next task would fare the same.
    if not outcome or (problem.get("kind") in ("missing", "model") and outcome["steps"] == 0):
        raise Refusal(problem.get("message") or stderr.strip())
    verdict = task.judge(outcome)
    return {
        "success": verdict.success,
        "false_done": outcome["status"] == "done" and verdict.success is False,
        "detail": verdict.detail or problem.get("message", ""),
        "tokens": outcome["usage"]["input_tokens"] + outcome["usage"]["output_tokens"],
        "seconds": round(time.monotonic() - began, 1),
        "task": task.text,
        **watch.counts,
    } | {name: outcome[name] for name in ("status", "steps", "run_id", "answer", "final_url")}


def earlier(file: Path | None) -> dict[str, Result]:
    try:
        lines = file.read_text(encoding="utf-8").splitlines() if file and file.exists() else []
        return {result["name"]: result for result in map(json.loads, lines)}
    except (OSError, ValueError, KeyError, TypeError) as why:
        raise Refusal(f"{file} holds something other than results, and was left as it is: name another file") from why


def row(result: Result) -> str:
    verdict = "FALSE DONE" if result["false_done"] else {True: "success", False: "failure", None: "unjudged"}[result["success"]]
    line = "{name:34} {0:10} {status:13} {steps:3} steps {tokens:7} tokens {seconds:6.0f} s  {detail}".format(verdict, **result)
    return "".join(character if character.isprintable() else " " for character in line)


def wilson_interval(successes: int, trials: int) -> str:
    """At 95%."""
    z = 1.96
    centre = (successes + z**2 / 2) / (trials + z**2)
    half = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4) / (trials + z**2)
    return f"{max(centre - half, 0):.0%} to {centre + half:.0%}"


def totals(results: list[Result]) -> str:
    if not results:
        return "no task was run"
    judged = [result for result in results if result["success"] is not None]
    done = sum(result["status"] == "done" for result in results)
    # Results that an older runner kept have no counts of calls or refusals.
    names = [name for name in ("steps", "calls", "tokens", "seconds") if all(name in result for result in results)]
    medians = ", ".join(f"{statistics.median(result[name] for result in results):g} {name}" for name in names)
    summary = f"the agent called {done} of {len(results)} done; median {medians}"
    if not judged:
        return f"no site gave a verdict; {summary}"
    successes, false_done, right, needless = (
        sum(result.get(name, 0) for result in judged) for name in ("success", "false_done", "right_refusals", "needless_refusals")
    )
    return (
        f"success {successes} of {len(judged)}, false done {false_done}; 95% interval {wilson_interval(successes, len(judged))}\n"
        f"{summary}\nthe check refused {right} answers while the site was wrong, and {needless} while it was right"
    )


def main(words: list[str]) -> None:
    split = words.index("--") if "--" in words else len(words)
    given = options(words[:split])
    binary = shutil.which(given.binary)
    tasks = task_set(given, os.path.abspath(binary or ""))
    if given.list:
        return print(*tasks, sep="\n")
    if not binary:
        raise Refusal(f"{given.binary} was not found: name the program with --binary")
    results = earlier(given.results)
    with open(given.results or os.devnull, "a", encoding="utf-8") as kept:
        for name, prepare in tasks.items():
            if name not in results:
                try:
                    with tempfile.TemporaryDirectory() as work, prepare(Path(work)) as task:
                        results[name] = {"name": name} | attempt([binary, *words[split + 1 :]], task, Path(work), given.timeout)
                except NeedsNoAction:
                    print(f"{name:34} left out: it passes with no action", flush=True)
                    continue
                print(json.dumps(results[name]), file=kept, flush=True)
            print(row(results[name]), flush=True)
    print(totals([results[name] for name in tasks if name in results]))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (Refusal, OSError, subprocess.SubprocessError) as refusal:
        print(f"error: {refusal}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
