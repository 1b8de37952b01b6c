"""Renders the pages of one split, each as a JPEG beside a JSON list of the boxes that browse-url's own probe marks."""

import argparse
import json
import random
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Error, Page, sync_playwright

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent / "src" / "page"
NPM = HERE / "node_modules"
SCRIPTS = ["kits", "chance", "theme", "blocks", "widgets"]
DOCS = {
    "train": "git-doc mkdocs-doc python-requests-doc python-django-doc libeigen3-doc libglib2.0-doc libcommons-lang3-java-doc "
    "python-attr-doc python-click-doc python-pytest-doc sqlite3-doc apache2-doc cmake-doc python-sqlalchemy-doc python3.11-doc",
    "dense": "libgtk-4-doc libghc-vector-doc libghc-aeson-doc qtbase5-doc-html racket-doc erlang-doc "
    "libstdc++-12-doc python-structlog-doc libxml2-doc",
    "validate": "postgresql-doc-15 debian-reference-en",
    "test": "rust",
}
# Pages for each unit of a kit's weight, and for each documentation theme.
COUNTS = {"train": (48, 36), "dense": (10, 60), "validate": (20, 20), "test": (30, 30)}
# The second round adds pages that are dense with links to those of the first.
TRAINING = ("train", "dense")
CANVAS_PAGES = 160
NOT_CONTROLS = {"scrollable", "hoverable", "droptarget", "draggable", "canvas"}

Boxes = list[list[float]]


def probe() -> str:
    """The product's probe, joined as the product joins it."""
    listed = (SOURCE / "scripts.rs").read_text().split("probe: probe_of!(")[1].split(")")[0]
    return "(() => {" + "".join((SOURCE / "injected" / f"{name}.js").read_text() for name in re.findall(r'"(\w+)"', listed)) + "})();"


def marks(page: Page) -> Boxes:
    seen = json.loads(page.evaluate("__browseUrl.call('observe', JSON.stringify({ part: [0, 0, 1, 1] }))"))
    return [line["box"] for line in seen["lines"] if line["kind"] == "control" and line["role"] not in NOT_CONTROLS]


def stock(rng: random.Random) -> dict[str, list[str]]:
    words = [word for word in Path("/usr/share/dict/american-english").read_text().split() if re.fullmatch("[a-z]{2,10}", word)]
    drawings = [*rng.sample(sorted(NPM.glob("lucide-static/icons/*.svg")), 300), *rng.sample(sorted(NPM.glob("@mdi/svg/svg/*.svg")), 300)]
    icons = [re.sub("<!--.*?-->", "", file.read_text()).replace("<svg xmlns", "<svg fill=currentColor xmlns").strip() for file in drawings]
    photos = [file.as_uri() for file in sorted(Path("/usr/share/backgrounds/mate/nature").glob("*.jpg"))]
    return {"words": rng.sample(words, 4000), "icons": icons, "photos": photos}


def kit_pages(page: Page, split: str, share: float, rng: random.Random, folder: Path) -> Iterator[tuple[str, Boxes]]:
    things, shell = stock(rng), folder / "shell.html"

    def load(head: str, root: str) -> None:
        scripts = "".join(f"<script src='{(HERE / name).as_uri()}.js'></script>" for name in SCRIPTS)
        shell.write_text(f"<!doctype html><html {root}><meta charset=utf-8>{head}{scripts}<body>")
        page.goto(shell.as_uri())
        page.evaluate("(things) => giveStock(things)", things)

    load("", "")
    for name, kit in page.evaluate("KITS").items():
        for number in range(int(COUNTS[split][0] * share * kit.get("weight", 1)) if kit["split"] == split.replace("dense", "train") else 0):
            if number % (10 if kit["css"] else 100) == 0:
                sheet = kit["css"].replace("*", rng.choice(kit.get("themes", [""])))
                head = f"<link rel=stylesheet href='{NPM.as_uri()}/{sheet}'>" if sheet else ""
                head += f"<script type=module src='{NPM.as_uri()}/{kit['module']}'></script>" if "module" in kit else ""
                load(head, rng.choice(kit.get("root", "").split("|")))
            page.evaluate("([name, seed, dense]) => composePage(KITS[name], seed, dense)", [name, rng.getrandbits(31), split == "dense"])
            page.wait_for_timeout(400 if "module" in kit else 0)
            yield name, marks(page)
    load("", "")
    for _ in range(int(CANVAS_PAGES * share) if split == "train" else 0):
        yield "canvas", page.evaluate("(seed) => drawWidgets(seed)", rng.getrandbits(31))


def files_of(package: str) -> list[Path]:
    if package == "rust":
        root = Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()) / "share/doc/rust/html"
        listed = [file for book in ("std", "book", "reference") for file in (root / book).rglob("*.html")]
    else:
        listed = [Path(line) for line in subprocess.check_output(["dpkg", "-L", package], text=True).splitlines() if line.endswith(".html")]
    return sorted(file for file in listed if file.is_file() and 6_000 < file.stat().st_size < 250_000 and "_modules" not in file.parts)


def manual_pages(page: Page, split: str, share: float, rng: random.Random) -> Iterator[tuple[str, Boxes]]:
    for package in DOCS[split].split():
        files = files_of(package)
        for number in range(int(COUNTS[split][1] * share)):
            try:
                if number % 2 == 0:
                    page.goto(rng.choice(files).as_uri(), timeout=10_000)
                if split in TRAINING and rng.random() < 0.5:
                    line, hue = rng.choice(["none", "none", "underline"]), rng.randrange(360)
                    page.add_style_tag(content=f"html {{ zoom: {rng.choice([0.9, 1, 1.1, 1.25])}; filter: hue-rotate({hue}deg) }}")
                    page.add_style_tag(content=f"a {{ text-decoration: {line} !important }}")
                depth = rng.random() if number % 2 else 0
                page.evaluate("(depth) => scrollTo({ top: depth * (document.body.scrollHeight - 720), behavior: 'instant' })", depth)
                yield package, marks(page)
            except Error as error:
                print(f"a page of {package} was left out: {error.message.splitlines()[0]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=list(COUNTS))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--share", type=float, default=1, help="how much of the usual number of pages")
    options = parser.parse_args()
    rng, folder = random.Random(f"{options.seed} {options.split}"), options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright:
        flags = ["--allow-file-access-from-files", "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-gpu"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        page.add_init_script(probe())
        sources = (kit_pages(page, options.split, options.share, rng, folder), manual_pages(page, options.split, options.share, rng))
        for number, (name, boxes) in enumerate(found for source in sources for found in source):
            file = folder / f"{name}~{options.seed}-{number:05}.json"
            quality = rng.randint(45, 95) if options.split in TRAINING else 95
            page.screenshot(path=file.with_suffix(".jpg"), type="jpeg", quality=quality, caret="initial")
            file.write_text(json.dumps(boxes))


if __name__ == "__main__":
    main()
