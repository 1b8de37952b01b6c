"""Cases for the Python package. Arguments: a case's name, and the site. tests/all/python.rs has the model's side of each."""

import asyncio
import re
import subprocess
import sys
import time
from pathlib import Path

import browse_url
import pytest
from browse_url._options import NOT_FLAGS
from browse_url._process import program
from pydantic import BaseModel, field_validator


def keywords(_):
    def flags(*command):
        shown = subprocess.run([program(), *command, "--help"], capture_output=True, text=True, check=True).stdout
        return {name.replace("-", "_") for name in re.findall(r"^  (?:-\w,|   ) --([\w-]+)", shown, re.M)}

    own = {"help", "version", "json", "task", "start_url", "schema"}
    assert flags() - own == set(browse_url.Options.__annotations__) - NOT_FLAGS
    assert flags("replay") - own == set(browse_url.ReplayOptions.__annotations__) - NOT_FLAGS


def errors(site):
    for options, error, said in [
        ({"max_step": 3}, browse_url.InputError, "--max-steps"),
        ({"max_steps": 0}, browse_url.InputError, "--max-steps"),
        ({"schema": {"type": "nothing"}}, browse_url.InputError, "schema"),
        ({"actions": [lambda: 1]}, browse_url.InputError, "docstring"),
        ({"model": "anthropic/claude"}, browse_url.MissingError, "ANTHROPIC_API_KEY"),
        ({"browser_path": "/bin/false"}, browse_url.BrowserError, "false"),
    ]:
        with pytest.raises(error, match=said):
            browse_url.run("Go", site, **options)
    with pytest.raises(browse_url.InputError, match="--max-steps"):
        list(browse_url.stream("Go", site, max_steps=0))
    with pytest.raises(browse_url.InputError, match="-x"):
        browse_url.replay("-x")


class Line(BaseModel):
    name: str


class Order(BaseModel):
    lines: list[Line]


class LargeOrder(Order):
    @field_validator("lines")
    @classmethod
    def has_many(cls, lines):
        assert len(lines) > 9
        return lines


def data(site):
    outcome = browse_url.run("--help\n\u2028 Größe", site, schema=Order, allow_domain=["127.0.0.1"], output=Path("o.json"))
    assert outcome.data == Order(lines=[Line(name="Käse\x1e\u2028")])
    assert (outcome.status, outcome.answer, outcome.citations[0].verified) == ("done", "Cheese", True)
    assert "Käse" in Path("o.json").read_text()
    assert browse_url.follow_up(outcome, "Again", schema=Order.model_json_schema()).data == outcome.data.model_dump()
    with pytest.raises(browse_url.DataError) as refused:
        browse_url.run("Go", site, schema=LargeOrder)
    assert refused.value.outcome.data == outcome.data.model_dump()


def callbacks(site):
    seen, answers = [], ["Not yet", True]

    async def stock(article: str, least: int = 1) -> dict:
        """Counts."""
        return {"count": {"pot": 7}[article], "least": least}

    def on_write(write):
        seen.append((write.method, write.fields))
        return answers.pop(0)

    async def on_question(question):
        return f"Blue, to {question}"

    options = {"actions": [stock], "on_write": on_write, "on_question": on_question, "on_event": lambda event: seen.append(event["event"])}

    async def in_a_notebook():
        assert browse_url.run("Go", site, **options).status == "done"
        answers.extend(["Not yet", True])
        assert (await browse_url.run_async("Go", site, **options)).status == "done"

    asyncio.run(in_a_notebook())
    assert {"planned", "decided", "acted", "checked"} <= {one for one in seen if isinstance(one, str)}
    assert [one[0] for one in seen if isinstance(one, tuple)] == ["POST"] * 4
    unanswered = browse_url.run("Go", site)
    assert (unanswered.status, unanswered.error.kind) == ("needs_input", "needs_input")
    assert browse_url.resume(unanswered, "Green").status == "done"


def cancelling(site):
    def leaves_nothing():
        shown = subprocess.run(["ps", "-axww", "-o", "stat=,args="], capture_output=True, text=True).stdout
        ours = [line for line in shown.splitlines() if "--driver" in line and site in line or f"{Path.cwd()}/t/" in line]
        assert not [line for line in ours if not line.startswith("Z")]

    def fail(event):
        if event["event"] == "planned":
            raise KeyError("mine")

    async def cancel_when_planned():
        planned = asyncio.Event()
        running = asyncio.create_task(browse_url.run_async("Go", site, on_event=lambda seen: seen["event"] == "planned" and planned.set()))
        await planned.wait()
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running

    asyncio.run(cancel_when_planned())
    leaves_nothing()
    with pytest.raises(KeyError, match="mine"):
        browse_url.run("Go", site, on_event=fail)
    leaves_nothing()
    with browse_url.stream("Go", site) as run:
        next(event for event in run if event["event"] == "planned")
    leaves_nothing()
    assert run.wait().status == "interrupted"


def killed(site):
    for event in browse_url.stream("Go", site):
        if event["event"] == "planned":
            print("planned", flush=True)
            time.sleep(600)


globals()[sys.argv[1]](sys.argv[2])
