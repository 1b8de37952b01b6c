"""Weekly chores on Wagtail, from PyPI."""

import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from shutil import copytree

from chore import SECRET, Application, Chore, State, act, click, fill
from wiki import PASSWORD

SETTINGS = """
WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
WAGTAIL_ENABLE_WHATS_NEW_BANNER = False
"""
MODEL = """
from wagtail.fields import RichTextField
class Post(Page):
    body = RichTextField(blank=True)
    content_panels = Page.content_panels + ["body"]
"""
SEED = """
from datetime import timedelta
from django.contrib.auth.models import User
from django.utils.timezone import now
from home.models import HomePage, Post
from wagtail.models import Page, Revision
User.objects.create_superuser("ada", "ada@example.com", {password!r})
def post(title):
    body = "<p>We roast on Monday, and the shop is closed on Friday.</p>"
    HomePage.objects.get().add_child(instance=Post(title=title, body=body)).save_revision().publish()
for title in ["Spring hours", "Summer hours", "Autumn blend", "Winter blend"]:
    post(title)
if {later}:
    then = now() - timedelta(days=7)
    Page.objects.update(latest_revision_created_at=then, last_published_at=then, first_published_at=then)
    Revision.objects.update(created_at=then)
    post("Spring hours for the market")
    post("New grinder")
"""
PUBLISH = [click('button "More actions'), click('button "Publish')]


class Wagtail(Application):
    heartbeats = ("/admin/editing-sessions",)
    sign_in = [fill('textbox ".*[Uu]sername', "ada"), fill('textbox ".*[Pp]assword', SECRET), click('button "Sign in')]
    chores = [
        Chore(
            "edit-post",
            "/admin/pages/3/",
            "In the page '{title}', change '{old}' to '{new}', and publish it.",
            {"title": "Spring hours", "old": "Monday", "new": "Tuesday"},
            {"title": "Summer hours", "old": "Friday", "new": "Sunday"},
            [click('link "{title}'), act("edit", "textbox .*We roast", old="{old}", new="{new}"), *PUBLISH],
            lambda values, state: {values["title"]: state[values["title"]].replace(values["old"], values["new"])},
            ["has been published"],
        ),
        Chore(
            "unpublish",
            "/admin/pages/3/",
            "Unpublish the page '{title}'.",
            {"title": "Autumn blend"},
            {"title": "Winter blend"},
            [click("button \"More options for '{title}"), click('link "Unpublish'), click('button "Yes, unpublish')],
            lambda values, _: {values["title"]: None},
            ["unpublished"],
        ),
        Chore(
            "upload-image",
            "/admin/images/add/",
            "Add the image {file} with the title '{title}'.",
            {"file": "plan.png", "title": "Floor plan"},
            {"file": "map.png", "title": "Route"},
            [act("upload", '\\w+ "File', path="{file}"), fill('textbox "Title', "{title}"), click('button "Upload')],
            lambda values, _: {f"image {values['title']}": f"original_images/{values['file']}"},
            ["{title}"],
        ),
        Chore(
            "add-post",
            "/admin/pages/3/",
            "Publish a new post '{title}' under Home.",
            {"title": "Open day"},
            {"title": "Tasting evening"},
            [click('link "Add child page'), click('link "Post'), fill('textbox "Title', "{title}"), *PUBLISH],
            lambda values, _: {values["title"]: ""},
            ["created and published"],
            unseen=True,
        ),
    ]

    @contextmanager
    def running(self) -> Iterator[None]:
        programs, site = self.installed / "python/bin", self.installed / "wagtail-site"
        if not (programs / "wagtail").exists():
            self.call(sys.executable, "-m", "venv", programs.parent)
            self.call(programs / "pip", "install", "wagtail")
        manage = [programs / "python", "manage.py"]
        if not site.exists():
            self.call(programs / "wagtail", "start", "roastery", ".")
            for name, text in {"roastery/settings/base.py": SETTINGS, "home/models.py": MODEL}.items():
                (self.work / name).write_text((self.work / name).read_text() + text)
            (self.work / "home/templates/home/post.html").write_text("{{ page.title }}")
            self.call(*manage, "makemigrations")
            self.call(*manage, "migrate")
            copytree(self.work, site)
        copytree(site, self.work, dirs_exist_ok=True)
        (self.work / "seed.py").write_text(SEED.format(password=PASSWORD, later=self.later))
        self.call(*manage, "shell", "-c", "import seed")
        with self.serve(*manage, "runserver", "--noreload", f"127.0.0.1:{self.port}"):
            yield

    def state(self) -> State:
        """The text of each post that is live, and the file of each image."""
        with closing(sqlite3.connect(self.work / "db.sqlite3", timeout=30)) as database:
            posts = database.execute("SELECT title, body FROM wagtailcore_page JOIN home_post ON page_ptr_id = id WHERE live").fetchall()
            images = database.execute("SELECT title, file FROM wagtailimages_image").fetchall()
        return {title: re.sub("<[^>]*>", "", body) for title, body in posts} | {f"image {title}": file for title, file in images}
