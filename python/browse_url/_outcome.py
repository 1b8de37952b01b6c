"""How a run ended: the object of `--json`, with types."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal

from typing_extensions import TypeVar

Data = TypeVar("Data", default=Any)
Status = Literal["done", "gave_up", "stalled", "out_of_budget", "needs_input", "needs_login", "check_failed", "failed", "interrupted"]


@dataclass(frozen=True, kw_only=True)
class Citation:
    """A passage that the answer rests on. It is `verified` only if code found it on that page."""

    url: str
    quote: str
    verified: bool
    evidence: str
    context: str | None = None
    link: str | None = None


@dataclass(frozen=True, kw_only=True)
class Usage:
    """Of both agents. `cost_usd` is None where a price is unknown."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cost_usd: float | None


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Why a run is not done."""

    kind: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Outcome(Generic[Data]):
    """The result of a run. Only with the status `done` is `answer` an answer; otherwise it is what was noted on the way."""

    run_id: str
    status: Status
    answer: str | None
    data: Data | None
    citations: list[Citation]
    unsupported_figures: list[str]
    extractions: list[dict[str, Any]]
    final_url: str | None
    steps: int
    replans: int
    usage: Usage
    downloads: list[Path]
    error: Problem | None
