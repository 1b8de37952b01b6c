"""Weekly chores on Debian's DokuWiki and MediaWiki."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dokuwiki
import mediawiki
from chore import SECRET, Application, Chore, State, act, click, fill, press
from task import ROOT

SHELVES = [("Gasket", "A1", "Bo"), ("Valve", "B2", "Cy"), ("Burr", "C3", "Di")]


def parts(state: State) -> list[Any]:
    headings, *rows = [[cell.strip() for cell in re.split(r"[|^]", line)[1:-1]] for line in state["store"].splitlines()]
    return [{"part": row[headings.index("Part")], "shelf": row[headings.index("Shelf")]} for row in rows]


class DokuWiki(Application):
    sign_in = [click('link "Log In'), fill('textbox "Username', "ada"), fill('textbox "Password', SECRET), click('button "Log In')]
    chores = [
        Chore(
            "edit-page",
            "/doku.php",
            "On the page '{page}', change '{old}' to '{new}'.",
            {"page": "prices", "old": "2.20", "new": "2.40"},
            {"page": "mill", "old": "six months", "new": "four months"},
            [
                click('link "{page}'),
                click('link "Edit this page'),
                act("edit", "textbox .*=====", old="{old}", new="{new}"),
                click('button "Save'),
            ],
            lambda values, state: {values["page"]: state[values["page"]].replace(values["old"], values["new"])},
            ["{new}"],
        ),
        Chore(
            "copy-table",
            "/doku.php",
            "Give me each part in the store with its shelf.",
            {},
            {},
            [
                click('link "store'),
                act(
                    "extract",
                    rows="table.inline tbody tr",
                    fields=[{"name": "part", "selector": "td:nth-child(1)"}, {"name": "shelf", "selector": "td:nth-child(2)"}],
                ),
            ],
            lambda *_: {},
            rows=parts,
        ),
    ]

    @contextmanager
    def running(self) -> Iterator[None]:
        with self.serve("sh", ROOT / "tests/dokuwiki.sh", self.work, str(self.port)):
            news = "Someone has added this line.\n\n" * self.later
            rows = [("Part", "Shelf", "Keeper"), *SHELVES, *[("Hose", "D4", "Ed")] * self.later]
            # In the week after, the columns are the other way round.
            lines = [" | ".join(("", *row[:: -1 if self.later else 1], "")).strip() for row in rows]
            pages = {
                "start": news + "\n".join(f"  * [[{name}]]" for name in ["rota"] * self.later + ["mill", "prices", "store"]),
                "prices": f"====== Costs ======\n\n{news}Espresso costs 2.20.",
                "mill": f"====== Care ======\n\n{news}Oil it every six months.",
                "store": "\n".join([lines[0].replace("|", "^"), *lines[1:]]),
            }
            for name, text in pages.items():
                dokuwiki.Wiki(self.work).write(name, text, "created")
            yield

    def state(self) -> State:
        return {file.stem: file.read_text().strip() for file in (self.work / "data/pages").glob("*.txt")}


class MediaWiki(Application):
    sign_in = [click('link "log in'), fill('textbox "Username', "Ada"), fill('textbox "Password', SECRET), click('button "Log in')]
    search = [fill('\\w+ "Search', "{title}"), press("Enter")]
    chores = [
        Chore(
            "edit-article",
            "/index.php?title=Harbour",
            "In the article '{title}', change '{old}' to '{new}'.",
            {"title": "Harbour", "old": "two piers", "new": "three piers"},
            {"title": "Holm Light", "old": "never had", "new": "once had"},
            [
                *search,
                click('link "Edit"'),
                act("edit", 'textbox "Wikitext', old="{old}", new="{new}"),
                act("scroll", direction="down"),
                click('button "Save changes'),
            ],
            lambda values, state: {values["title"]: state[values["title"]].replace(values["old"], values["new"])},
            ["{new}"],
        ),
        Chore(
            "watch-article",
            "/index.php?title=Harbour",
            "Put the article '{title}' on my watchlist.",
            {"title": "Skarv Light"},
            {"title": "Buoy 001"},
            [*search, click('\\w+ "Watch"')],
            lambda values, _: {f"watches {values['title']}": True},
            ["watchlist"],
            unseen=True,
        ),
    ]

    @contextmanager
    def running(self) -> Iterator[None]:
        (self.work / "pages.xml").write_text(mediawiki.dump(mediawiki.BUOYS[: 9 if self.later else 3] + ["Harbour Office"] * self.later))
        with self.serve("sh", ROOT / "evals/mediawiki.sh", self.work, str(self.port)):
            yield

    def state(self) -> State:
        wiki = mediawiki.Wiki(self.work)
        titles = [title.replace("_", " ") for title in wiki.column("SELECT page_title FROM page WHERE page_namespace = 0")]
        watched = wiki.column("SELECT wl_title FROM watchlist WHERE wl_namespace = 0")
        # An article that one edits is watched by default.
        return {title: wiki.latest(title) for title in titles} | {
            f"watches {title}": True for title in (title.replace("_", " ") for title in watched) if title not in ("Harbour", "Holm Light")
        }
