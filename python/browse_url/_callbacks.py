"""The user's own functions, and what each is given."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, cast

from pydantic import TypeAdapter, validate_call
from pydantic_core import to_json

from ._errors import InputError

Event = dict[str, Any]
"""A line of `--events`. Its `event` is `notice`, `planned`, `decided`, `acted` or `checked`."""

Decision = bool | Literal["always"] | str | None
"""True sends a write, and "always" its like too. False refuses it, as do other words, which the agent is told. None ends the run."""


@dataclass(frozen=True, kw_only=True)
class HeldWrite:
    """A request that would change a site, and has not left the browser. Secrets in it are masked."""

    page: str
    action: str
    method: str
    url: str
    fields: list[tuple[str, str]]


class Callbacks(TypedDict, total=False):
    """Each may be a plain function or an `async` one."""

    on_event: Callable[[Event], object]
    on_question: Callable[[str], str | None | Awaitable[str | None]]
    on_write: Callable[[HeldWrite], Decision | Awaitable[Decision]]
    actions: Sequence[Callable[..., object]]


def describe(action: Callable[..., object]) -> dict[str, Any]:
    """What the agent is told of an action: its name, its docstring and its parameters."""
    description = inspect.getdoc(action)
    if not description:
        raise InputError(f"the action {action.__name__} needs a docstring, which tells the agent what it does")
    return {"name": action.__name__, "description": description, "schema": TypeAdapter(cast(Any, action)).json_schema()}


@dataclass(frozen=True)
class Request:
    """Something that the program waits for: the answer to a question, a decision on a write, or an action's result."""

    kind: Literal["question", "write", "action"]
    number: int
    about: Any

    def call(self, callbacks: Callbacks) -> object:
        """Returns what the user's function does, which may have to be awaited."""
        if self.kind == "question":
            return callbacks["on_question"](self.about)
        if self.kind == "write":
            on_write = callbacks.get("on_write")
            return on_write(TypeAdapter(HeldWrite).validate_python(self.about)) if on_write else None
        action = next(action for action in callbacks["actions"] if action.__name__ == self.about["name"])
        return validate_call(action)(**self.about["input"])

    def returned(self, value: object) -> dict[str, object]:
        """The reply for what the function returned."""
        if self.kind == "action":
            value = {"returned": value if isinstance(value, str) else to_json(value, fallback=str).decode()}
        elif not isinstance(value, str | bool | None):
            raise InputError(f"on_{self.kind} returned {value!r}, which is no answer: return a text, None, or for a write a bool")
        return {"number": self.number, "value": value}

    def raised(self, error: Exception) -> dict[str, object]:
        """The reply for an action that failed, which the agent can work around. Other callbacks' errors end the run."""
        if self.kind != "action":
            raise error
        return {"number": self.number, "value": {"raised": f"{type(error).__name__}: {error}"}}
