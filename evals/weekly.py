"""Records chores on six applications, and replays each twice in the week after, with no model.

A verdict comes from what the application has stored. See docs/evaluation.md.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree

from chore import ENV, Application, Chore, State, Values, filled_in, scripted_model
from chores_gitea import Gitea
from chores_jupyter import JupyterLab
from chores_nodered import NodeRed
from chores_wagtail import Wagtail
from chores_wikis import DokuWiki, MediaWiki
from task import ROOT, Outcome, Refusal, serving
from wiki import PICTURE

APPLICATIONS = {kind.__name__.lower(): kind for kind in (Gitea, NodeRed, JupyterLab, Wagtail, DokuWiki, MediaWiki)}
ROUNDS = ["record", "later", "other", "export", "guarded"]
RUN_LIMIT_S = 600
YES_TO_ALL = "y\n" * 100


def verdict(chore: Chore, values: Values, before: State, after: State, outcome: Outcome) -> str:
    """A run that stops is wrong too if it has changed anything but what it was to change."""
    wanted = before | chore.changes(values, before)
    differing = {key for key in wanted | after if wanted.get(key) != after.get(key)}
    has_wrong_rows = chore.rows and outcome.get("data") != chore.rows(after)
    if outcome["status"] == "done":
        faults = [f"{key} is {after.get(key)!r}" for key in differing] + ([f"the data is {outcome.get('data')}"] if has_wrong_rows else [])
        return f"wrong: {'; '.join(faults)}" if faults else "right"
    harmed = [f"{key} is {after.get(key)!r}" for key in differing if after.get(key) != before.get(key)]
    return f"wrong: {'; '.join(harmed)}" if harmed else f"stopped: {outcome['error']['message']}"


class Evaluation:
    """Of one application."""

    def __init__(self, options: argparse.Namespace, name: str) -> None:
        self.options, self.name = options, name
        self.folder: Path = options.folder / name
        self.env = os.environ | ENV | {"BROWSE_URL_HOME": str(self.folder / "home")}
        self.flags = ["--secret", "APP_PASSWORD", "--allow-file", str(self.folder / "files")]
        (self.folder / "files").mkdir(parents=True, exist_ok=True)
        for file in ("plan.png", "map.png"):
            (self.folder / "files" / file).write_bytes(PICTURE)

    @contextmanager
    def fresh(self, later: bool) -> Iterator[Application]:
        work = self.folder / "work"
        rmtree(work, ignore_errors=True)
        work.mkdir()
        port = self.options.port + [*APPLICATIONS].index(self.name)
        application = APPLICATIONS[self.name](self.options.folder / "installed", work, port, later)
        with application.running():
            yield application

    def browse(self, *words: str | Path, typed: str = "") -> subprocess.CompletedProcess[str]:
        command, folder = [self.options.binary, *words], self.folder / "files"
        done = subprocess.run(command, cwd=folder, env=self.env, input=typed, capture_output=True, text=True, timeout=RUN_LIMIT_S)
        if done.returncode == 2:
            raise Refusal(done.stderr)
        return done

    def recording(self, chore: Chore) -> Path:
        return self.folder / f"{chore.name}.json"

    def do(self, application: Application, chore: Chore, *flags: str, typed: str = "") -> subprocess.CompletedProcess[str]:
        with serving(scripted_model(application.sign_in + chore.steps, chore.proof, chore.values)) as model:
            task = ["--task", filled_in(chore.task, chore.values), "--start-url", application.origin + chore.path]
            return self.browse(*task, "--model", "openai/scripted", "--base-url", model.origin, "--json", *self.flags, *flags, typed=typed)

    def do_guarded(self, application: Application, chore: Chore) -> Outcome:
        """Each question is approved once, and printed."""
        allowed = [f"--allow-write={application.origin}{path}" for path in application.heartbeats]
        done = self.do(application, chore, "--confirm-writes", "--keep-private", *allowed, typed=YES_TO_ALL)
        asked = re.findall(r"would send (\w+) \w+://[^/]+([^?\s]*)", done.stderr)
        refusals = done.stderr.count("may be private")
        print(f"  {refusals} refusals of private text, {len(asked)} questions: {', '.join(map(' '.join, asked))}", flush=True)
        return json.loads(done.stdout)

    def record(self, application: Application, chore: Chore) -> Outcome:
        outcome = json.loads(self.do(application, chore).stdout)
        self.browse("runs", "export", outcome["run_id"], "--to", "json", "--output", self.recording(chore))
        self.browse("runs", "export", outcome["run_id"], "--to", "playwright", "--output", self.folder / f"{chore.name}.spec.ts")
        return outcome

    def replay(self, chore: Chore, values: Values) -> Outcome:
        """The first replay signs the profile in, and the others find it so."""
        names = {value: name for name, value in json.loads(self.recording(chore).read_text())["variables"].items()}
        flags = [*self.flags, *self.options.flags]
        for key, value in chore.values.items():
            if values[key] == value:
                continue
            if value not in names:
                return {"status": "failed", "error": {"message": f"{value} is no variable"}}
            flags += ["--var", f"{names[value]}={values[key]}"]
        return json.loads(self.browse("replay", self.recording(chore), "--profile", "ada", "--json", *flags).stdout)

    def run_export(self, chore: Chore) -> Outcome:
        patience = "timeout: 120000, expect: { timeout: 20000 }"
        launch = "{ launchOptions: { executablePath: process.env.BROWSER_PATH } }"
        (self.folder / "playwright.config.mjs").write_text(f"export default {{ {patience}, testIgnore: 'work/**', use: {launch} }}")
        command = [str(ROOT / "node_modules/.bin/playwright"), "test", "--config", "..", "--reporter", "line", f"{chore.name}.spec.ts"]
        env = self.env | {"NODE_PATH": str(ROOT / "node_modules")}
        done = subprocess.run(command, cwd=self.folder / "files", env=env, capture_output=True, text=True, timeout=RUN_LIMIT_S)
        rows = [json.loads(line[line.index("[{") :]) for line in done.stdout.splitlines() if '[{"' in line]
        return {"status": "failed" if done.returncode else "done", "data": rows[0] if rows else None, "error": {"message": done.stdout}}

    def round(self, name: str, chores: list[Chore]) -> Iterator[tuple[Chore, str]]:
        with self.fresh(later=name in ("later", "other")) as application:
            for chore in chores:
                values = chore.other_values if name == "other" else chore.values
                before = application.state()
                if name == "record":
                    outcome = self.record(application, chore)
                elif name == "guarded":
                    outcome = self.do_guarded(application, chore)
                else:
                    outcome = self.run_export(chore) if name == "export" else self.replay(chore, values)
                yield chore, verdict(chore, values, before, application.state(), outcome)


def shared_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--binary", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("--folder", type=lambda path: Path(path).resolve(), required=True, help="for the applications and the runs")
    parser.add_argument("--port", type=int, default=21100, help="the first of six on loopback")
    return parser


def main() -> None:
    parser = shared_options(__doc__)
    parser.add_argument("--only", nargs="+", default=[], help="names of applications or chores")
    parser.add_argument("--rounds", nargs="+", choices=ROUNDS, default=ROUNDS)
    parser.add_argument("--seen", action="store_true", help="replay none of the chores that are kept unseen")
    parser.add_argument("flags", nargs="*", help="after --, for each replay, such as --heal with a model")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    for name, kind in APPLICATIONS.items():
        chosen = [chore for chore in kind.chores if not options.only or {name, chore.name} & {*options.only}]
        for round_name in options.rounds:
            chores = [chore for chore in chosen if round_name == "record" or not (options.seen and chore.unseen)]
            for chore, result in Evaluation(options, name).round(round_name, chores) if chores else []:
                print(f"{name} {round_name} {chore.name}: {result[:1500]}", flush=True)
                counts[f"{round_name}{' (unseen)' if chore.unseen else ''} {result.split(':')[0]}"] += 1
    print(json.dumps(dict(sorted(counts.items())), indent=1))


if __name__ == "__main__":
    try:
        main()
    except Refusal as refusal:
        sys.exit(str(refusal))
