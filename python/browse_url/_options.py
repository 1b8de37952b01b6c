"""The command line's flags as keywords. `browse-url --help` says what each does."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from ._callbacks import Callbacks

FilePath = str | os.PathLike[str]
Texts = str | Sequence[str]


class Options(Callbacks, total=False):
    """A flag's keyword is its name with underscores. One that repeats takes a list."""

    env: Mapping[str, str]
    """Variables for this run alone, such as a key or a secret."""

    model: str
    base_url: str
    model_header: Texts
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
    price: Texts
    planner_model: str
    points: Literal["pixels", "grid"]
    no_screenshots: bool
    no_memory: bool
    prompts: FilePath
    search_engine: str

    max_steps: int
    token_budget: int
    cost_budget: float
    timeout: int
    allow_domain: Texts
    strict_domains: bool
    allow_private: bool
    read_only: bool
    confirm_writes: bool
    allow_write: Texts
    keep_private: bool
    no_keep_private: bool
    allow_file: FilePath | Sequence[FilePath]

    secret: Texts
    totp: Texts
    http_auth: Texts
    profile: str
    cookies: FilePath
    user_data_dir: FilePath

    download_dir: FilePath
    output: FilePath
    require: Texts
    report: FilePath
    export: Literal["playwright", "playwright-python", "cypress", "selenium", "json"]
    export_file: FilePath
    events: FilePath
    junit: FilePath
    no_record: bool

    watch: bool
    confirm: bool

    browser: Literal["chromium", "chrome", "edge", "firefox", "webkit"]
    backend: Literal["cdp", "webdriver"]
    browser_path: FilePath
    headed: bool
    viewport: str
    proxy: str
    user_agent: str
    locale: str
    trust_certificate: Texts
    browser_arg: Texts
    attach: bool
    cdp_url: str
    cdp_header: Texts
    webdriver_url: str
    capabilities: Mapping[str, Any] | FilePath
    steel: bool
    vision: Literal["auto", "always", "off"]
    detector: FilePath

    verbose: int


class ReplayOptions(Options, total=False):
    """What `replay` takes besides."""

    var: Mapping[str, object]
    heal: bool
    patience: int


NOT_FLAGS = {"env", *Callbacks.__annotations__}


def flags(options: Mapping[str, Any]) -> list[str]:
    """The arguments for these keywords. The program refuses one that it does not know, and names the nearest."""
    arguments = []
    for name, value in options.items():
        if name in NOT_FLAGS or value is None or value is False:
            continue
        flag = "--" + name.replace("_", "-")
        if name == "verbose":
            arguments += [flag] * value
        elif value is True:
            arguments.append(flag)
        else:
            # Joined by "=", a value that starts with a dash stays a value.
            arguments += [f"{flag}={text}" for text in texts_of(name, value)]
    return arguments


def texts_of(name: str, value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{key}={text}" for key, text in value.items()] if name == "var" else [json.dumps(dict(value))]
    values = value if isinstance(value, list | tuple | set) else [value]
    return [os.fspath(one) if isinstance(one, os.PathLike) else str(one) for one in values]
