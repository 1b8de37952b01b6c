"""A browser agent that reports only what it observed.

    outcome = browse_url.run(task="Which Rust version is the newest?", start_url="rust-lang.org")

Each call starts the `browse-url` program of this package. docs/python.md is the manual.
"""

from ._api import follow_up, follow_up_async, replay, replay_async, resume, resume_async, run, run_async, stream
from ._callbacks import Callbacks, Decision, Event, HeldWrite
from ._errors import BrowserError, BrowseUrlError, DataError, FileError, InputError, MissingError, ModelError
from ._options import Options, ReplayOptions
from ._outcome import Citation, Outcome, Problem, Status, Usage
from ._run import Run

__all__ = [
    "BrowseUrlError",
    "BrowserError",
    "Callbacks",
    "Citation",
    "DataError",
    "Decision",
    "Event",
    "FileError",
    "HeldWrite",
    "InputError",
    "MissingError",
    "ModelError",
    "Options",
    "Outcome",
    "Problem",
    "ReplayOptions",
    "Run",
    "Status",
    "Usage",
    "follow_up",
    "follow_up_async",
    "replay",
    "replay_async",
    "resume",
    "resume_async",
    "run",
    "run_async",
    "stream",
]
