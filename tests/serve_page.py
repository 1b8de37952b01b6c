"""Works the page of `serve` by keyboard alone, at a phone's width. Arguments: the server, its token, the site, and the run's markup.

With PICTURES set to a folder, it leaves screenshots there.
"""

import os
import shutil
import sys

from playwright.sync_api import expect, sync_playwright

server, token, site, markup = sys.argv[1:]
expect.set_options(timeout=60_000)


def tab_to(control):
    expect(control).to_be_visible()
    for _ in range(40):
        if control.evaluate("control => control.matches(':focus')"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {control}")


def enter(control, text=""):
    tab_to(control)
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def look(name):
    for frame in page.frames:
        assert frame.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{name} scrolls sideways"
        assert frame.locator("img[src=x]").count() == 0
    if folder := os.environ.get("PICTURES"):
        page.screenshot(path=f"{folder}/{name}-phone.png", full_page=True)
        page.set_viewport_size({"width": 1280, "height": 800})
        page.screenshot(path=f"{folder}/{name}-desk.png")
        page.set_viewport_size({"width": 360, "height": 740})


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 360, "height": 740})
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(server)
    enter(page.get_by_label("token"), "wrong")
    expect(page.get_by_role("alert")).to_contain_text("not the server's token")
    page.get_by_label("token").clear()
    enter(page.get_by_label("token"), token)

    tab_to(page.get_by_label("Task"))
    page.keyboard.type(f"Pay {markup}")
    enter(page.get_by_label("Start at"), site)
    live = page.frame_locator("#live")
    expect(live.get_by_text(markup, exact=True)).to_be_visible()
    look("question")
    enter(live.get_by_label("Your answer"), "The blue one")
    expect(live.get_by_text(f"POST {site}/tell")).to_be_visible()
    look("write")
    enter(live.get_by_role("button", name="Send once"))
    expect(page.locator("#status")).to_have_text("done")

    # An earlier run is opened from the list.
    page.goto(server)
    enter(page.get_by_role("link", name=f"Pay {markup}"))
    expect(page.locator("#answer")).to_have_text(markup)
    expect(page.get_by_role("cell")).to_have_text(markup)
    look("result")
    with page.expect_download() as saved:
        enter(page.get_by_role("button", name="Save as csv"))
    assert markup in saved.value.path().read_text()
    with page.context.expect_page() as opened:
        enter(page.get_by_role("button", name="Open the report"))
    expect(opened.value.locator("body")).to_contain_text(markup)
    assert not errors and page.title() == "browse-url", errors
