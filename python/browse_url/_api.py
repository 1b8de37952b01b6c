"""The ways to start a run. Each is a command of the program."""

import os
from typing import Any, Unpack

from ._options import FilePath, Options, ReplayOptions, flags
from ._outcome import Data, Outcome
from ._run import Run, Schema

Earlier = Outcome[Any] | str
"""An earlier run: its outcome, its id, or "last"."""


def stream(task: str, start_url: FilePath | None = None, *, schema: Schema[Data] = None, **options: Unpack[Options]) -> Run[Data]:
    """Starts a task, and returns at once. Iterate over the run for its events, and `wait` for its outcome."""
    return Run(flags({"task": task, "start_url": start_url}), schema, options)


def run(task: str, start_url: FilePath | None = None, *, schema: Schema[Data] = None, **options: Unpack[Options]) -> Outcome[Data]:
    """Does a task. A run that fails raises a `BrowseUrlError`; for any other end, look at `status`."""
    return stream(task, start_url, schema=schema, **options).wait()


async def run_async(
    task: str, start_url: FilePath | None = None, *, schema: Schema[Data] = None, **options: Unpack[Options]
) -> Outcome[Data]:
    """As `run`. Cancelling the asyncio task cancels the run."""
    return await stream(task, start_url, schema=schema, **options).wait_async()


def replay(recording: Earlier | FilePath, *, schema: Schema[Data] = None, **options: Unpack[ReplayOptions]) -> Outcome[Data]:
    """Repeats a run, or a recording's file, with no model. `var` gives its variables other values."""
    return Run(["replay"], schema, options, name_of(recording)).wait()


async def replay_async(recording: Earlier | FilePath, *, schema: Schema[Data] = None, **options: Unpack[ReplayOptions]) -> Outcome[Data]:
    """As `replay`."""
    return await Run(["replay"], schema, options, name_of(recording)).wait_async()


def follow_up(earlier: Earlier, task: str, *, schema: Schema[Data] = None, **options: Unpack[Options]) -> Outcome[Data]:
    """Does a new task from an earlier run's page, with its login, data and flags."""
    return Run(["runs", "continue", f"--task={task}"], schema, options, name_of(earlier)).wait()


async def follow_up_async(earlier: Earlier, task: str, *, schema: Schema[Data] = None, **options: Unpack[Options]) -> Outcome[Data]:
    """As `follow_up`."""
    return await Run(["runs", "continue", f"--task={task}"], schema, options, name_of(earlier)).wait_async()


def resume(earlier: Earlier, answer: str | None = None, *, schema: Schema[Data] = None, **options: Unpack[Options]) -> Outcome[Data]:
    """Goes on with a run that is not done. `answer` answers what it asked, or is a hint."""
    return Run(["runs", "resume", *flags({"answer": answer})], schema, options, name_of(earlier)).wait()


async def resume_async(
    earlier: Earlier, answer: str | None = None, *, schema: Schema[Data] = None, **options: Unpack[Options]
) -> Outcome[Data]:
    """As `resume`."""
    return await Run(["runs", "resume", *flags({"answer": answer})], schema, options, name_of(earlier)).wait_async()


def name_of(earlier: Earlier | FilePath) -> str:
    return earlier.run_id if isinstance(earlier, Outcome) else os.fspath(earlier)
