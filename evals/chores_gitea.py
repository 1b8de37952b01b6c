"""Weekly chores on Gitea, from conda-forge."""

import base64
import getpass
import json
import sqlite3
import time
import urllib.request
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from chore import SECRET, WEEK_S, Application, Chore, State, Values, act, click, fill, press
from wiki import PASSWORD

REPOSITORY = "/repos/ada/roastery"
TITLES = ["Scale drifts after an hour", "Label printer jams", "Order green beans", "Roast log loses decimals", "Clean the chaff collector"]
COLUMNS = ["To Do", "In Progress", "Done"]
SETTINGS = """
RUN_USER = {user}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {work}/gitea.db
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
"""
PROFILE = "".join(f"{name} = {degrees}\n" for name, degrees in [("charge", 200), ("turn", 95), ("crack", 196), ("drop", 212)])


def open_titles(state: State) -> list[Any]:
    numbered = {int(key.split()[1]): key.removeprefix("number ") for key in state if key.startswith("number ")}
    return [{"title": state[f"number {number}"]} for number in sorted(numbered, reverse=True) if not state[f"closed {number}"]]


def new_issue(values: Values, state: State) -> State:
    number = sum(key.startswith("number ") for key in state) + 1
    return {f"number {number}": values["title"], f"closed {number}": False}


class Gitea(Application):
    sign_in = [fill('textbox "Username', "ada"), fill('textbox "Password', SECRET), click('button "Sign In')]
    chores = [
        Chore(
            "close-issue",
            "/user/login?redirect_to=/ada/roastery",
            "Close issue {number}.",
            {"number": "11"},
            {"number": "12"},
            [click('link "Issues \\d'), click('link "#{number}"'), click('button "Close Issue')],
            lambda values, _: {f"closed {values['number']}": True},
            ["Reopen Issue"],
        ),
        Chore(
            "open-issue",
            "/user/login?redirect_to=/ada/roastery",
            "Open an issue titled '{title}'.",
            {"title": "Descale the boiler"},
            {"title": "Count the sacks"},
            [
                click('link "Activity'),
                act("back"),
                click('link "Issues \\d'),
                click('link "New Issue'),
                fill('textbox "Title', "{title}"),
                click('button "Create Issue'),
            ],
            new_issue,
            ["{title}"],
        ),
        Chore(
            "label-issue",
            "/user/login?redirect_to=/ada/roastery/issues",
            "Give the issue '{title}' the label {label}.",
            {"title": "Order green beans", "label": "urgent"},
            {"title": "Roast log loses decimals", "label": "bug"},
            [click('link "{title}'), click('\\w+ "Labels"(?!.*href)'), click('\\w+ "{label}'), click('textbox "Leave a comment')],
            lambda values, _: {f"{values['title']} has {values['label']}": True},
            ["label"],
        ),
        Chore(
            "star",
            "/user/login?redirect_to=/ada/roastery",
            "Star the repository.",
            {},
            {},
            [click('\\w+ "Star')],
            lambda *_: {"starred": True},
            ["Unstar"],
        ),
        Chore(
            "move-card",
            "/user/login?redirect_to=/ada/roastery/projects/1",
            "Move the card '{title}' to '{column}'.",
            {"title": "Clean the chaff collector", "column": "In Progress"},
            {"title": "Order green beans", "column": "Done"},
            [act("drag", 'link "{title}', to='\\w+ "[\\d ]*{column}')],
            lambda values, _: {f"column of {values['title']}": values["column"]},
        ),
        Chore(
            "list-issues",
            "/user/login?redirect_to=/ada/roastery",
            "List the titles of the open issues.",
            {},
            {},
            [
                click('link "Issues \\d'),
                act("extract", rows="#issue-list > *", fields=[{"name": "title", "selector": "a.issue-title, a.list-item-large-title"}]),
            ],
            lambda *_: {},
            rows=open_titles,
        ),
        Chore(
            "edit-file",
            "/user/login?redirect_to=/ada/roastery",
            "In profile.toml, change '{old}' to '{new}' and commit.",
            {"old": "crack = 196", "new": "crack = 198"},
            {"old": "drop = 212", "new": "drop = 208"},
            [
                click('link "profile.toml'),
                click('link "Edit File'),
                act("edit", 'textbox "(?!Name your|Update|Add an)', old="{old}", new="{new}"),
                act("scroll", direction="bottom"),
                click('button "Commit Changes'),
            ],
            lambda values, state: {"file": state["file"].replace(values["old"], values["new"])},
            ["{new}"],
        ),
        Chore(
            "comment",
            "/user/login?redirect_to=/ada/roastery/issues",
            "Find the issue '{title}' by the search, and comment '{text}' on it.",
            {"title": "Roast log loses decimals", "text": "Seen again today"},
            {"title": "Clean the chaff collector", "text": "Done on Friday"},
            [
                fill('\\w+ "Search', "{title}"),
                press("Enter"),
                click('link "{title}'),
                fill('textbox "Leave a comment', "{text}"),
                click('button "Comment"'),
            ],
            lambda values, _: {f"{values['title']} says {values['text']}": True},
            ["{text}"],
            unseen=True,
        ),
    ]

    def api(self, path: str, body: Any = None, method: str | None = None) -> Any:
        headers = {"Content-Type": "application/json", "Authorization": "Basic " + base64.b64encode(f"ada:{PASSWORD}".encode()).decode()}
        request = urllib.request.Request(f"{self.origin}/api/v1{path}", body and json.dumps(body).encode(), headers, method=method)
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.loads(response.read() or "null")

    def sql(self, statement: str, *values: Any) -> list[Any]:
        with closing(sqlite3.connect(self.work / "gitea.db", timeout=30, isolation_level=None)) as database:
            return database.execute(statement, values).fetchall()

    @contextmanager
    def running(self) -> Iterator[None]:
        prefix = self.installed / "gitea"
        if not prefix.exists():
            self.call("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "gitea")
        (self.work / "app.ini").write_text(SETTINGS.format(user=getpass.getuser(), port=self.port, work=self.work))
        gitea = [prefix / "bin/gitea", "-c", self.work / "app.ini"]
        env = {"GITEA_WORK_DIR": str(self.work), "HOME": str(self.work), "GITEA_I_AM_BEING_UNSAFE_RUNNING_AS_ROOT": "true"}
        self.call(*gitea, "migrate", **env)
        self.call(*gitea, "admin", "user", "create", "--username", "ada", "--password", PASSWORD, "--email", "ada@example.com", **env)
        with self.serve(*gitea, "web", **env):
            self.seed()
            if self.later:
                self.pass_a_week()
            yield

    def seed(self) -> None:
        self.api("/user/repos", {"name": "roastery", "auto_init": True, "private": True})
        self.api(f"{REPOSITORY}/contents/profile.toml", {"content": base64.b64encode(PROFILE.encode()).decode()})
        for label in ("bug", "supplies", "urgent"):
            self.api(f"{REPOSITORY}/labels", {"name": label, "color": "#336699"})
        for title in [f"Cupping notes of lot {letter}" for letter in "ABCDEFGHIJ"] + TITLES:
            self.api(f"{REPOSITORY}/issues", {"title": title})
        # The API has no boards.
        self.sql("INSERT INTO project (title, repo_id, creator_id, is_closed, type, owner_id) VALUES ('Week', 1, 1, 0, 2, 0)")
        for place, title in enumerate(COLUMNS):
            columns = 'title, "default", sorting, project_id, creator_id'
            self.sql(f"INSERT INTO project_board ({columns}) VALUES (?, ?, ?, 1, 1)", title, place == 0, place)
        for issue in (13, 14, 15):
            self.put_on_board(issue, 1)

    def put_on_board(self, issue: int, column: int) -> None:
        self.sql("INSERT INTO project_issue (issue_id, project_id, project_board_id, sorting) VALUES (?, 1, ?, ?)", issue, column, issue)

    def pass_a_week(self) -> None:
        for table in ("issue", "repository", "action", "comment"):
            self.sql(f"UPDATE {table} SET created_unix = created_unix - ?", WEEK_S)
        self.sql("UPDATE issue SET updated_unix = ?", int(time.time()) - WEEK_S)
        for title in ("Order green beans from Peru", "Replace the gasket", "Label printer jams again"):
            self.api(f"{REPOSITORY}/issues", {"title": title})
        self.api(f"{REPOSITORY}/issues/3", {"state": "closed"}, "PATCH")
        self.api(f"{REPOSITORY}/issues/11/comments", {"body": "Still so."})
        self.api(f"{REPOSITORY}/labels", {"name": "accounts", "color": "#993366"})
        self.api("/user/starred/ada/roastery", method="PUT")
        file = self.api(f"{REPOSITORY}/contents/profile.toml")
        content = base64.b64encode(f"# Winter blend\nsoak = 30\n{PROFILE}".encode()).decode()
        self.api(f"{REPOSITORY}/contents/profile.toml", {"content": content, "sha": file["sha"]}, "PUT")
        for issue, column in ((1, 1), (2, 1), (4, 2), (5, 3)):
            self.put_on_board(issue, column)

    def state(self) -> State:
        state: State = {"starred": bool(self.sql("SELECT 1 FROM star"))}
        state["file"] = base64.b64decode(self.api(f"{REPOSITORY}/contents/profile.toml")["content"]).decode()
        for number, title, closed in self.sql('SELECT "index", name, is_closed FROM issue'):
            state |= {f"number {number}": title, f"closed {number}": bool(closed)}
        for title, label in self.sql(
            "SELECT i.name, l.name FROM issue_label JOIN issue i ON i.id = issue_id JOIN label l ON l.id = label_id"
        ):
            state[f"{title} has {label}"] = True
        for title, text in self.sql("SELECT i.name, c.content FROM comment c JOIN issue i ON i.id = issue_id WHERE c.type = 0"):
            state[f"{title} says {text}"] = True
        cards = "SELECT i.name, b.title FROM project_issue JOIN issue i ON i.id = issue_id JOIN project_board b ON b.id = project_board_id"
        return state | {f"column of {title}": column for title, column in self.sql(cards)}
