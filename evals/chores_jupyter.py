"""Weekly chores on JupyterLab, from PyPI."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from chore import SECRET, WEEK_S, Application, Chore, State, act, click, fill, press, wait
from wiki import PASSWORD

CELLS = ['WEEK = 41\nBLEND = "house"', 'print("Sacks:", WEEK * len(BLEND))']


def notebook(cells: list[str]) -> str:
    code: State = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    content = [code | {"source": source} for source in cells]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {"kernelspec": kernel}, "cells": content})


class JupyterLab(Application):
    sign_in = [fill('textbox "Password or token', SECRET), click('button "Log in'), wait("stock.ipynb")]
    chores = [
        Chore(
            "rename-file",
            "/lab?reset",
            "Rename {old} to {new}.",
            {"old": "draft.txt", "new": "final.txt"},
            {"old": "costs.csv", "new": "spent.csv"},
            [
                act("right_click", '\\w+ "(Name: )?{old}'),
                click('menuitem "Rename'),
                press("Control+a"),
                act("type", text="{new}"),
                press("Enter"),
            ],
            lambda values, state: {values["old"]: None, values["new"]: state[values["old"]]},
            ["{new}"],
        ),
        Chore(
            "edit-notebook",
            "/lab?reset",
            "In stock.ipynb, change '{old}' to '{new}', and save.",
            {"old": "WEEK = 41", "new": "WEEK = 42"},
            {"old": "house", "new": "decaf"},
            [
                act("double_click", '\\w+ "(Name: )?stock.ipynb'),
                wait("Idle"),
                act("edit", "textbox .*WEEK = 41", old="{old}", new="{new}"),
                press("Control+s"),
            ],
            lambda values, state: {"stock.ipynb": [cell.replace(values["old"], values["new"]) for cell in state["stock.ipynb"]]},
            ["{new}"],
        ),
        Chore(
            "trash-file",
            "/lab?reset",
            "Delete the file {name}.",
            {"name": "scratch.md"},
            {"name": "todo.md"},
            [
                act("right_click", '\\w+ "(Name: )?{name}'),
                click('menuitem "(Delete|Move to Trash)'),
                click('button "(Delete|Move to Trash)'),
            ],
            lambda values, _: {values["name"]: None},
            unseen=True,
        ),
    ]

    @contextmanager
    def running(self) -> Iterator[None]:
        programs = self.installed / "python/bin"
        if not (programs / "jupyter-lab").exists():
            self.call(sys.executable, "-m", "venv", programs.parent)
            self.call(programs / "pip", "install", "jupyterlab")
        files = self.work / "files"
        files.mkdir()
        names = ["costs.csv", "draft.txt", "scratch.md", "todo.md"] + ["blends.md", "draft.txt.bak"] * self.later
        for name in names:
            (files / name).write_text(f"About {name}\n")
        (files / "stock.ipynb").write_text(notebook(["import math"] * self.later + CELLS))
        for file in files.iterdir() if self.later else []:
            os.utime(file, (time.time(), time.time() - WEEK_S))
        flags = ["--allow-root", "--no-browser", "--ip=127.0.0.1", f"--port={self.port}", f"--ServerApp.root_dir={files}"]
        offline = [
            "--LabApp.news_url=",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
        ]
        env = {"HOME": str(self.work), "JUPYTER_TOKEN": PASSWORD, "PATH": f"{programs}:{os.environ['PATH']}"}
        with self.serve(programs / "jupyter-lab", *flags, *offline, **env):
            yield

    def state(self) -> State:
        state: State = {file.name: file.read_text() for file in (self.work / "files").iterdir() if file.is_file()}
        return state | {"stock.ipynb": ["".join(cell["source"]) for cell in json.loads(state["stock.ipynb"])["cells"]]}
