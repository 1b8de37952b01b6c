#!/usr/bin/env python3
"""Runs the main job through servers that others wrote: LiteLLM's proxy and Ollama, in three formats each.

Behind both stands a scripted model, so this proves the wire formats and never a task.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
KEY = "sk-gateway-key"
START_TIMEOUT_S = 240
PAGE = b"<button onclick=\"this.outerHTML = '<p>The code is 4711.</p>'\">Reveal</button>"
# Neither server may reach beyond this machine, as both would for price lists and updates.
NO_WAY_OUT = {"HTTP_PROXY": "http://127.0.0.1:1", "HTTPS_PROXY": "http://127.0.0.1:1", "NO_PROXY": "127.0.0.1,localhost"}


def reply_to(request: Json) -> Json:
    """It goes on only if the schema and the picture have come through."""
    schema = request.get("format") or request["response_format"]["json_schema"]["schema"]
    if "actions" not in schema["properties"]:
        return {"subgoals": [{"goal": "Reveal the code", "evidence": "It shows"}], "accept": True, "reason": "Fine.", "colour": "green"}
    question = json.dumps(request["messages"][1:])
    if "/9j/" not in question:
        return {"actions": [{"type": "give_up", "reason": "No picture came."}]}
    code = re.search(r"The code is (\d+)", question)
    return {"actions": [{"type": "done", "answer": code[1]} if code else {"type": "click", "mark": 1}]}


class Backend(BaseHTTPRequestHandler):
    """The site, and the model in Chat Completions and in Ollama's format."""

    def do_GET(self) -> None:
        self.answer("text/html", PAGE)

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message = {"role": "assistant", "content": json.dumps(reply_to(request))}
        reply: Json = {"model": request["model"]}
        if self.path == "/api/chat":
            reply |= {"message": message, "done": True, "done_reason": "stop", "prompt_eval_count": 1000, "eval_count": 10}
        else:
            reply |= {"id": "1", "object": "chat.completion", "created": 0}
            reply["choices"] = [{"index": 0, "message": message, "finish_reason": "stop"}]
            reply["usage"] = {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1010}
        self.answer("application/json", json.dumps(reply).encode())

    def answer(self, content_type: str, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def ask(url: str, body: Json | None = None) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(url, json.dumps(body).encode() if body else None, timeout=60).read()


@contextmanager
def running(words: list[str], env: dict[str, str], ready_url: str, work: Path) -> Iterator[None]:
    log = work / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(words, env=os.environ | NO_WAY_OUT | env, cwd=work, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + START_TIMEOUT_S
        while True:
            try:
                ask(ready_url)
                break
            except OSError:
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{words[0]} did not start:\n{log.read_text()}")
                time.sleep(0.5)
        yield
    finally:
        server.terminate()
        server.wait(60)


@contextmanager
def litellm(program: str, backend: str, work: Path) -> Iterator[list[list[str]]]:
    """Yields the flags for each format."""
    prices = {"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-5}
    # It then translates the other two formats, and so has to understand them.
    upstream = {"model": "hosted_vllm/scripted", "api_base": f"{backend}/v1", "use_chat_completions_api": True, **prices}
    config = {"model_list": [{"model_name": "scripted", "litellm_params": upstream}], "general_settings": {"master_key": KEY}}
    (work / "litellm.yaml").write_text(json.dumps(config))
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    words = [program, "--config=litellm.yaml", "--host=127.0.0.1", f"--port={port}"]
    with running(words, {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}, f"{url}/health/liveliness", work):
        yield [[f"--model={provider}/scripted", f"--base-url={url}/v1"] for provider in ("anthropic", "responses", "openai")]


@contextmanager
def ollama(program: str, backend: str, work: Path) -> Iterator[list[list[str]]]:
    """The scripted model is one of its remote ones, whose requests it reads, checks and passes on."""
    url = f"http://127.0.0.1:{free_port()}"
    env = {"HOME": str(work), "OLLAMA_HOST": url, "OLLAMA_REMOTES": "127.0.0.1"}
    with running([program, "serve"], env, url, work):
        info = {"capabilities": ["completion", "vision"]}
        ask(f"{url}/api/create", {"model": "scripted", "from": "scripted", "remote_host": backend, "info": info})
        # Its Messages format is left out, since that drops the schema without a word.
        yield [[f"--model={provider}/scripted", f"--base-url={url}/v1"] for provider in ("ollama", "openai", "responses")]


def passes(server: str, words: list[str], work: Path) -> bool:
    env = {"BROWSE_URL_HOME": str(work / "home"), "OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
    ended = subprocess.run(words, env=os.environ | env, cwd=work, capture_output=True, text=True, timeout=300)
    outcome = json.loads(ended.stdout)
    usage = outcome["usage"]
    used = f"{usage['input_tokens']} tokens read, cost {usage['cost_usd']}"
    print(server, words[1], outcome["status"], used, outcome["error"] or "", sep="\t")
    return bool(outcome["status"] == "done" and outcome["answer"] == "4711" and usage["input_tokens"] == 4000)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="browse-url")
    parser.add_argument("--litellm", default="litellm", help="from `pip install 'litellm[proxy]'`")
    parser.add_argument("--ollama", default="ollama", help="as from conda-forge")
    given = parser.parse_args()
    backend = ThreadingHTTPServer(("127.0.0.1", 0), Backend)
    threading.Thread(target=backend.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{backend.server_port}"
    task = ["--task=Reveal the code", f"--start-url={url}", "--json"]
    results = []
    for server, program in ((litellm, given.litellm), (ollama, given.ollama)):
        with tempfile.TemporaryDirectory() as folder, server(program, url, Path(folder)) as formats:
            results += [passes(server.__name__, [given.binary, *flags, *task], Path(folder)) for flags in formats]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
