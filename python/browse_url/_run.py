"""One run, followed by plain or by asynchronous code."""

import asyncio
import inspect
import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from ._callbacks import Event, Request, describe
from ._errors import ERROR_OF_KIND, BrowseUrlError, DataError
from ._options import FilePath, Options, flags
from ._outcome import Data, Outcome
from ._process import Process

Schema = type[Data] | Mapping[str, Any] | FilePath | None
"""A Pydantic model or any type that Pydantic knows, such as `list[Order]`; or a JSON Schema, or a file with one."""

Result = TypeVar("Result")


async def awaited(value: object) -> object:
    return await value if inspect.isawaitable(value) else value


def waited_for(value: object) -> object:
    """The same from plain code. A notebook's thread has a loop running, so another thread does it."""
    if not inspect.isawaitable(value):
        return value
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, awaited(value)).result()


class Run(Generic[Data]):
    """A run that has started. Iterate over it for its events, inside `with` or `async with`: leaving that block cancels it."""

    def __init__(self, command: list[str], schema: Schema[Data], options: Options, operand: str | None = None) -> None:
        is_type = not isinstance(schema, Mapping | str | os.PathLike | None)
        self._adapter: TypeAdapter[Data] | None = TypeAdapter(cast(type[Data], schema)) if is_type else None
        self._options = options
        implied = {"schema": self._adapter.json_schema() if self._adapter else schema, "json": True, "driver": True}
        if "on_write" in options:
            implied["confirm_writes"] = True
        arguments = [*command, *flags({**options, **implied}), *([] if operand is None else ["--", operand])]
        actions = [describe(action) for action in options.get("actions", [])]
        self._process = Process(arguments, options.get("env", {}), shows_log=bool(options.get("verbose")))
        self._process.send({"actions": actions, "answers_questions": "on_question" in options})
        # Its own, since the loop's few threads would all be waiting when many runs go at once.
        self._threads = ThreadPoolExecutor(2)

    def cancel(self) -> None:
        """Stops the run, from any thread. It ends as `interrupted`, and can be resumed."""
        self._process.cancel()

    def wait(self) -> Outcome[Data]:
        """Follows the run to its end."""
        with self:
            for _ in self:
                pass
        return self._outcome()

    async def wait_async(self) -> Outcome[Data]:
        """The same, without holding up the event loop."""
        async with self:
            async for _ in self:
                pass
        return self._outcome()

    def __iter__(self) -> Iterator[Event]:
        while message := self._process.receive():
            if "event" in message:
                waited_for(self._announce(message))
                yield message
                continue
            request = Request(message["request"], message["number"], message["about"])
            try:
                reply = request.returned(waited_for(request.call(self._options)))
            except Exception as error:
                reply = request.raised(error)
            self._process.send(reply)
        self._outcome()

    async def __aiter__(self) -> AsyncIterator[Event]:
        while message := await self._in_thread(self._process.receive):
            if "event" in message:
                await awaited(self._announce(message))
                yield message
                continue
            request = Request(message["request"], message["number"], message["about"])
            try:
                reply = request.returned(await awaited(await self._in_thread(request.call, self._options)))
            except Exception as error:
                reply = request.raised(error)
            self._process.send(reply)
        await self._in_thread(self._outcome)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.cancel()
        await self._in_thread(self._process.close)

    def _announce(self, event: Event) -> object:
        on_event = self._options.get("on_event")
        return on_event(event) if on_event else None

    def _in_thread(self, work: Callable[..., Result], *arguments: object) -> Awaitable[Result]:
        return asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    def _outcome(self) -> Outcome[Data]:
        """Raises the error of a run that failed, so that a loop over its events cannot end as if all were well."""
        self._process.close()
        outcome: Outcome = TypeAdapter(Outcome).validate_python(self._process.result())
        if outcome.status == "failed" and outcome.error:
            raise ERROR_OF_KIND.get(outcome.error.kind, BrowseUrlError)(outcome.error.message, outcome)
        if self._adapter is None or outcome.data is None:
            return outcome
        try:
            return replace(outcome, data=self._adapter.validate_json(json.dumps(outcome.data)))
        except ValidationError as error:
            raise DataError(f"the data is not of the schema's type: {error}", outcome) from error
