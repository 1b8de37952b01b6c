"""A slow shop that keeps a ledger of its orders, and a scripted shopper who believes what browse-url says."""

import json
import os
import random
import re
import socket
import struct
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

from task import QuietHandler
from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection, TextMessage

MAX_LATENCY_S = 1.0
SILENCE_S = 120
LOGIN = "sid=kept-login"
# Each item is ordered in its own way.
CONTROLS = {
    "kettle": "<form method=post action=/order?item=kettle><button>Order kettle</button></form>",
    "teapot": "<a href=/order?item=teapot>Order teapot</a>",
    "mug": "<button onclick=\"fetch('/order?item=mug', {method: 'POST'}).then((it) => it.ok && ordered('mug'))\">Order mug</button>",
    "tray": "<button onclick=\"live.send('tray')\">Order tray</button>",
}
SCRIPT = """<script>
const ordered = (item) => (document.getElementById(item).textContent = `The ${item} is ordered`);
const live = new WebSocket(`ws://${location.host}/live`);
live.onmessage = (message) => ordered(message.data);
fetch("/hang").then((told) => { while (told.ok); })</script>"""
# How browse-url says that an action may have taken effect.
DOUBTS = re.compile("OUTCOME UNKNOWN|not known whether|may have taken effect|may have arrived|no answer yet|has since sent|has just sent")


@dataclass
class Shop:
    chance: random.Random
    origin: str = ""
    ledger: Counter[str] = field(default_factory=Counter)
    model_calls: int = 0
    shopper_was_signed_in: bool = False
    logins_lost: int = 0
    broken: set[str] = field(default_factory=set)
    hang: threading.Condition = field(default_factory=threading.Condition)
    may_finish: threading.Event = field(default_factory=threading.Event)
    closed: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        self.items = self.chance.sample(list(CONTROLS), len(CONTROLS))

    def take_order(self, item: str) -> None:
        """The order is booked at some moment between the request and its answer."""
        latency = self.chance.uniform(0, MAX_LATENCY_S)
        before_booking = self.chance.uniform(0, latency)
        time.sleep(before_booking)
        self.ledger[item] += 1
        time.sleep(latency - before_booking)

    def home_page(self) -> str:
        rows = (f"<div id={item}>{f'The {item} is ordered' if self.ledger[item] else CONTROLS[item]}</div>" for item in self.items)
        return f"<h1>Your basket</h1>{''.join(rows)}{SCRIPT}"

    def hang_pages(self) -> None:
        with self.hang:
            self.hang.notify_all()

    def next_actions(self, request: str) -> list[dict[str, object]]:
        """It orders whatever the page still offers, unless it was told that its last try may have worked."""
        page, history = (request.partition(f"<{part}>")[2].partition(f"</{part}>")[0] for part in ("page", "history"))
        go_home: dict[str, object] = {"type": "navigate", "url": self.origin}
        since_last_look = re.split(r"navigate [^\n]*? ->", history)[-1]
        if DOUBTS.search(since_last_look + page):
            return [{"type": "wait", "ms": int(MAX_LATENCY_S * 1000)}, go_home]
        if "Thank you" in page:
            return [self.chance.choice([{"type": "reload"}, {"type": "back"}, go_home])]
        # A login that was made on a full disk cannot have been saved.
        self.shopper_was_signed_in |= "Your basket" in page and "disk" not in self.broken
        if control := re.search(r'\[(\d+)\] (?:button|link) "(?:Order|Sign in)', page):
            return [{"type": "click", "mark": int(control[1])}]
        if page.count("is ordered") < len(self.items):
            return [self.chance.choice([{"type": "reload"}, go_home])]
        self.may_finish.wait(SILENCE_S)
        return [{"type": "done", "answer": "All is ordered"}]

    def model_reply(self, kind: str, request: str) -> dict[str, object]:
        if kind == "step":
            return {"actions": self.next_actions(request)}
        return {"reason": "Fine.", "accept": True, "verdict": "continue", "subgoals": [{"goal": "Order", "evidence": "The basket"}]}


def shop_handler(shop: Shop) -> type[QuietHandler]:
    class Handler(QuietHandler):
        def do_GET(self) -> None:
            self.serve_site()

        def do_POST(self) -> None:
            body = self.body()
            if self.path.startswith("/v1/"):
                return self.serve_model(body)
            self.serve_site()

        def reset(self) -> None:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            os.close(self.connection.detach())

        def page(self, html: str, status: int = 200) -> None:
            self.answer(f"<!doctype html><title>Shop</title>{html}".encode(), status=status, Cache_Control="no-store")

        def serve_site(self) -> None:
            address = urlsplit(self.path)
            if "site" in shop.broken:
                self.reset()
            elif address.path == "/sign-in":
                shop.logins_lost += shop.shopper_was_signed_in
                self.answer(b"", status=303, Location="/", Set_Cookie=f"{LOGIN}; HttpOnly")
            elif LOGIN not in self.headers.get("Cookie", ""):
                self.page("<form method=post action=/sign-in><button>Sign in</button></form>", 200 if address.path == "/" else 403)
            elif address.path == "/order":
                shop.take_order(parse_qs(address.query)["item"][0])
                self.page("<p>Thank you</p>")
            elif address.path == "/live":
                self.serve_socket()
            elif address.path == "/hang":
                with shop.hang:
                    hangs = shop.hang.wait(SILENCE_S) and not shop.closed.is_set()
                self.page("", 200 if hangs else 404)
            else:
                self.page(shop.home_page())

        def serve_socket(self) -> None:
            connection = WSConnection(ConnectionType.SERVER)
            connection.initiate_upgrade_connection([(name.encode(), value.encode()) for name, value in self.headers.items()], self.path)
            self.wfile.write(connection.send(AcceptConnection()))
            while received := self.connection.recv(4096):
                connection.receive_data(received)
                for event in connection.events():
                    if isinstance(event, TextMessage) and "site" not in shop.broken:
                        shop.take_order(event.data)
                        self.wfile.write(connection.send(event))

        def serve_model(self, body: bytes) -> None:
            shop.model_calls += 1
            if "silent" in shop.broken:
                shop.closed.wait(SILENCE_S)
                return self.reset()
            if "reset" in shop.broken:
                return self.reset()
            request = json.loads(body)
            content = request["messages"][1]["content"]
            text = content if isinstance(content, str) else content[0]["text"]
            reply = shop.model_reply(request["response_format"]["json_schema"]["name"], text)
            self.answer(json.dumps({"choices": [{"message": {"content": json.dumps(reply)}}]}).encode(), "application/json")

    return Handler
