#!/usr/bin/env python3
"""Seeded runs with two faults each, judged by a shop's ledger. Linux only. The model is scripted, so this proves mechanics alone."""

import argparse
import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shop import LOGIN, MAX_LATENCY_S, Shop, shop_handler
from task import serving

# A silent model is waited for until --timeout. After that, or after any other fault, the run has GRACE_S to end.
SILENT_TIMEOUT_S, TIMEOUT_S, GRACE_S = 12, 120, 30
# A run without faults has made at least this many model calls when it ends.
MODEL_CALLS = 9
# How often a run is started or resumed, at most. The short timeout may end several parts before the silence begins.
MOST_PARTS = 8
BEFORE_A_RECORD = {"SIGINT", "SIGKILL", "disk full"}
EXIT_CODES = {"done": [0], "failed": [2, 3], "interrupted": [130, -signal.SIGINT, -signal.SIGKILL]}


@dataclass
class Fault:
    name: str
    # The moment is counted in model calls, so that it is the same share of the run on a slow machine.
    after_calls: int
    delay_s: float


@dataclass
class Trial:
    """One run with its shop, from its start through every resume."""

    binary: str
    folder: Path
    shop: Shop
    pending: list[Fault]
    process: int = 0
    statuses: list[str] = field(default_factory=list)

    def start(self, *words: str) -> subprocess.Popen[str]:
        env = os.environ | {"BROWSE_URL_HOME": str(self.folder / "home"), "TMPDIR": str(self.folder / "tmp")}
        pipe = subprocess.PIPE
        command = [self.binary, *words, "--json"]
        return subprocess.Popen(command, env=env, cwd=self.folder, stdout=pipe, stderr=pipe, text=True, restore_signals=False)

    def ask(self, *words: str) -> Any:
        return json.loads(self.start(*words).communicate(timeout=TIMEOUT_S)[0])

    def processes(self, word: str = "") -> list[int]:
        """Those that inherited this run's temporary folder, or were told of it."""
        found, ours = [], str(self.folder / "tmp").encode()
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                words = (entry / "cmdline").read_bytes()
                if word.encode() in words and (ours in words or ours in (entry / "environ").read_bytes()):
                    found.append(int(entry.name))
        return found

    def kill(self, word: str) -> bool:
        victims = self.processes(word)
        for victim in victims:
            with suppress(ProcessLookupError):
                os.kill(victim, signal.SIGKILL)
        return bool(victims)

    def fill_disk(self) -> None:
        """No file can be written to any more. The run has inherited from Python that SIGXFSZ is ignored."""
        self.shop.broken.add("disk")
        resource.prlimit(self.process, resource.RLIMIT_FSIZE, (0, 0))


# One that returns False has found nothing to hit yet, and is tried again.
FAULTS: dict[str, Callable[[Trial], bool | None]] = {
    "browser killed": lambda trial: trial.kill("--remote-debugging-pipe"),
    "network process killed": lambda trial: trial.kill("network.mojom"),
    "tab crashed": lambda trial: trial.kill("--type=renderer"),
    "tab hung": lambda trial: trial.shop.hang_pages(),
    "model reset": lambda trial: trial.shop.broken.add("reset"),
    "model silent": lambda trial: trial.shop.broken.add("silent"),
    "site down": lambda trial: trial.shop.broken.add("site"),
    "disk full": Trial.fill_disk,
    "SIGINT": lambda trial: os.kill(trial.process, signal.SIGINT),
    "SIGKILL": lambda trial: os.kill(trial.process, signal.SIGKILL),
}


def soon(holds: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def inject_faults(trial: Trial, run: subprocess.Popen[str]) -> set[str]:
    """Returns those that hit this part of the run. The others wait for the next part."""
    hit: set[str] = set()
    while trial.pending:
        fault = trial.pending[0]
        soon(lambda: trial.shop.model_calls >= trial.pending[0].after_calls or run.poll() is not None, TIMEOUT_S)
        time.sleep(fault.delay_s)
        while run.poll() is None and FAULTS[fault.name](trial) is False:
            time.sleep(0.1)
        # A signal may have ended it already.
        if run.returncode is not None:
            return hit
        hit.add(trial.pending.pop(0).name)
    trial.shop.may_finish.set()
    return hit


def run_part(trial: Trial) -> list[str]:
    """Starts or resumes the run, and waits for its end. Returns what is wrong."""
    shop = trial.shop
    limit = SILENT_TIMEOUT_S if any(fault.name == "model silent" for fault in trial.pending) else TIMEOUT_S
    words = ["runs", "resume", "last"]
    if trial.statuses[-1:] in ([], ["unbegun"]):
        words = ["--task=Order", f"--start-url={shop.origin}", "--model=openai/script", f"--base-url={shop.origin}/v1"]
        words += ["--profile=kept", "--vision=off"]
    began, calls_before = time.monotonic(), shop.model_calls
    run = trial.start(*words, f"--timeout={limit}")
    trial.process = run.pid
    hit = inject_faults(trial, run)
    try:
        stdout, stderr = run.communicate(timeout=limit + GRACE_S)
    except subprocess.TimeoutExpired:
        run.kill()
        stdout, stderr = run.communicate()
    seconds = time.monotonic() - began
    nothing_left = soon(lambda: not trial.processes(), 10)
    trial.kill("")
    shop.broken.clear()

    listed = trial.ask("runs", "list")
    # A run that never began leaves no record.
    status = listed[0]["status"] if listed else "unbegun"
    trial.statuses.append(status)
    printed = json.loads(stdout)["status"] if stdout else "interrupted"
    # A resume that cannot start leaves the run as interrupted.
    is_resume = words[0] == "runs"
    ended_at_its_start = shop.model_calls == calls_before and (is_resume or bool(hit & BEFORE_A_RECORD))
    # A kill can come between the record of an ending and its printing.
    killed_at_its_end = not stdout and "SIGKILL" in hit and len(hit) > 1
    checks = {
        "it did not end in time": seconds < limit + GRACE_S,
        "it panicked": "panicked" not in stderr,
        "a process was left": nothing_left,
        f"it printed {printed}": status == printed or (status != "done" and (ended_at_its_start or killed_at_its_end)),
        f"its exit code is {run.returncode}": run.returncode in EXIT_CODES.get(printed, [1]) or killed_by(run, hit),
        "its database is damaged": not listed or integrity(trial.folder / "home/runs.sqlite") == "ok",
        "its profile is damaged": not any(profile["error"] for profile in trial.ask("profile", "list")),
        "a false done: its browser had died": status != "done" or "browser killed" not in hit,
        "a false done: not all is ordered": status != "done" or len(shop.ledger) == len(shop.items),
        "a login was lost from the profile": not shop.shopper_was_signed_in or profile_has_login(trial),
        f"an order was doubled: {dict(shop.ledger)}": all(count == 1 for count in shop.ledger.values()),
        "a login was lost: the shopper had to sign in again": shop.logins_lost == 0,
    }
    wrong = [what for what, holds in checks.items() if not holds]
    return wrong + [stderr[-3000:]] * bool(wrong)


def killed_by(run: subprocess.Popen[str], hit: set[str]) -> bool:
    return run.returncode < 0 and signal.Signals(-run.returncode).name in hit


def profile_has_login(trial: Trial) -> bool:
    profile = trial.folder / "home/profiles/kept.json"
    return profile.exists() and LOGIN.partition("=")[2] in profile.read_text()


def integrity(file: Path) -> str:
    with closing(sqlite3.connect(file)) as database:
        return database.execute("PRAGMA integrity_check").fetchone()[0]


def draw_faults(seed: int, chance: random.Random) -> list[Fault]:
    """Each hundred seeds have every pair once, and each ten have every fault once in either place."""
    names = list(FAULTS)
    pair = names[seed % len(names)], names[(seed + seed // len(names) + 3) % len(names)]
    moments = sorted(chance.randrange(MODEL_CALLS) for _ in pair)
    return [Fault(name, moment, chance.uniform(0, MAX_LATENCY_S)) for name, moment in zip(pair, moments, strict=True)]


def run_seed(binary: str, seed: int) -> tuple[list[str], list[str]]:
    """Returns the status after each part, and what is wrong."""
    chance = random.Random(seed)
    faults, shop = draw_faults(seed, chance), Shop(chance)
    with tempfile.TemporaryDirectory() as folder, serving(shop_handler(shop)) as server:
        shop.origin = server.origin
        trial = Trial(binary, Path(folder), shop, list(faults))
        (trial.folder / "tmp").mkdir()
        wrong: list[str] = []
        while not wrong and "done" not in trial.statuses:
            wrong = run_part(trial) if len(trial.statuses) < MOST_PARTS else ["it never came to its end"]
        shop.closed.set()
        shop.hang_pages()
    print(f"seed {seed}, {' and '.join(fault.name for fault in faults)}: {', '.join(trial.statuses)}", *wrong, sep="; ", flush=True)
    return trial.statuses, wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="browse-url")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--jobs", type=int, default=2 * (os.cpu_count() or 1), help="how many runs at once")
    given = parser.parse_args()
    # A shell starts a background job with SIGINT ignored, which the runs would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    binary = os.path.abspath(shutil.which(given.binary) or given.binary)
    with ThreadPoolExecutor(given.jobs) as pool:
        results = list(pool.map(lambda seed: run_seed(binary, seed), range(given.first, given.first + given.count)))
    endings = Counter(status for statuses, _ in results for status in statuses)
    print("Parts that ended as", ", ".join(f"{status}: {count}" for status, count in endings.most_common()))
    failures = sum(bool(wrong) for _, wrong in results)
    print(f"{given.count - failures} of {given.count} runs ended well")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
