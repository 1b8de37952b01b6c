"""Times 200 rounds of a click and a read-back in `run_code`, beside the same loop in Playwright.

python benches/code_rounds.py target/release/browse-url
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect, sync_playwright

ROUNDS = 200
RUNS = 3
CHROMIUM = shutil.which("chromium") or "chromium"

# The first and the last click tell the server, whose clock leaves out each program's start.
PAGE = f"""<!doctype html><title>Rounds</title><button>Advance</button><p id=count>0</p><script>
let clicks = 0;
document.querySelector("button").onclick = async () => {{
  const shown = ++clicks;
  if (shown === 1 || shown === {ROUNDS}) navigator.sendBeacon("/clock");
  if (location.search) await fetch("/save", {{ method: "POST" }});
  count.textContent = shown;
}};
</script>"""

CODE = f"""for (let round = 1; round <= {ROUNDS}; round++) {{
  await page.getByRole("button", {{ name: "Advance" }}).click();
  const shown = await page.locator("#count").innerText();
  if (shown !== String(round)) throw new Error(`round ${{round}} read ${{shown}}`);
}}"""

clock: list[float] = []


class Site(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE.encode())

    def do_POST(self) -> None:
        if self.path == "/clock":
            clock.append(time.monotonic())
        self.send_response(204)
        self.end_headers()


def in_playwright(url: str) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"]).new_page()
        page.goto(url)
        for number in range(1, ROUNDS + 1):
            page.get_by_role("button", name="Advance").click()
            # Playwright's click does not wait for a request, so its read-back has to.
            if page.locator("#count").inner_text() != str(number):
                expect(page.locator("#count")).to_have_text(str(number))
        page.wait_for_timeout(100)


def in_code(url: str) -> None:
    with tempfile.TemporaryDirectory() as folder:

        def session(*words: str) -> None:
            env = {**os.environ, "BROWSE_URL_HOME": folder}
            subprocess.run([sys.argv[1], "session", *words], env=env, check=True, stdout=subprocess.DEVNULL, timeout=300)

        try:
            session("open", url)
            session("run-code", CODE)
        finally:
            session("close")


def milliseconds_a_round(drive: Callable[[str], None], url: str) -> float:
    clock.clear()
    drive(url)
    first, last = clock
    return (last - first) * 1000 / (ROUNDS - 1)


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for kind, query in {"changes the page": "", "sends a request": "?save"}.items():
        url = f"http://127.0.0.1:{server.server_port}/{query}"
        runs = [(milliseconds_a_round(in_playwright, url), milliseconds_a_round(in_code, url)) for _ in range(RUNS)]
        theirs, ours = (statistics.median(times) for times in zip(*runs, strict=True))
        print(f"a click that {kind:16}  Playwright {theirs:5.1f} ms  run_code {ours:5.1f} ms  {ours / theirs:.2f} times", flush=True)


if __name__ == "__main__":
    main()
