"""Weekly chores on Node-RED, from npm."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from chore import SECRET, Application, Chore, State, act, click, fill
from wiki import PASSWORD

DEPLOY = [click('\\w+ "Done'), click('\\w+ "Deploy')]
CODE = "const loss = 0.15;\nconst bags = 4;\nmsg.payload = (msg.payload * (1 - loss)) / bags;\nreturn msg;"


def node(number: int, kind: str, name: str, x: int, y: int, **fields: Any) -> dict[str, Any]:
    return {"id": f"n{number}", "z": "flow", "type": kind, "name": name, "x": x, "y": y, "wires": [], **fields}


def id_of(name: str, state: State) -> str:
    return next(key.split()[0] for key, value in state.items() if key.endswith(" name") and value == name)


class NodeRed(Application):
    sign_in = [fill('textbox "Username', "ada"), fill('textbox "Password', SECRET), click('button "Login')]
    chores = [
        Chore(
            "change-function",
            "/",
            "In the node '{node}', change '{old}' to '{new}', and deploy.",
            {"node": "Roast loss", "old": "loss = 0.15", "new": "loss = 0.18"},
            {"node": "Roast loss", "old": "bags = 4", "new": "bags = 6"},
            [act("double_click", '\\w+ "{node}'), act("edit", 'textbox "(?!Name)', old="{old}", new="{new}"), *DEPLOY],
            lambda values, state: {"n2 func": state["n2 func"].replace(values["old"], values["new"])},
            ["Successfully deployed"],
        ),
        Chore(
            "rename-node",
            "/",
            "Rename the node '{node}' to '{name}', and deploy.",
            {"node": "Ledger", "name": "Books"},
            {"node": "Show weight", "name": "Scale"},
            [act("double_click", '\\w+ "{node}'), fill('textbox "Name', "{name}"), *DEPLOY],
            lambda values, state: {f"{id_of(values['node'], state)} name": values["name"]},
            ["Successfully deployed"],
        ),
        Chore(
            "rename-flow",
            "/",
            "Rename the flow Batches to '{name}', and deploy.",
            {"name": "Week forty"},
            {"name": "Winter"},
            [act("double_click", '\\w+ "Batches'), fill('textbox "Name', "{name}"), *DEPLOY],
            lambda values, _: {"flow label": values["name"]},
            ["Successfully deployed"],
            unseen=True,
        ),
    ]

    @contextmanager
    def running(self) -> Iterator[None]:
        modules = self.installed / "nodered/node_modules"
        if not modules.exists():
            self.call("npm", "install", "--prefix", modules.parent, "node-red@4")
        hashed = self.call("node", "-p", "require('bcryptjs').hashSync(process.env.WORD, 8)", WORD=PASSWORD, NODE_PATH=str(modules))
        settings = {
            "uiHost": "127.0.0.1",
            "uiPort": self.port,
            "flowFile": "flows.json",
            "credentialSecret": False,
            "telemetry": {"enabled": False, "updateNotification": False},
            "adminAuth": {"type": "credentials", "users": [{"username": "ada", "password": hashed.strip(), "permissions": "*"}]},
            "externalModules": {"palette": {"allowInstall": False}},
            "editorTheme": {"tours": False, "palette": {"catalogues": []}},
        }
        (self.work / "settings.js").write_text(f"module.exports = {json.dumps(settings)}")
        shift = 80 if self.later else 0
        debug = {"active": True, "tosidebar": True, "complete": "payload"}
        nodes = [
            {"id": "flow", "type": "tab", "label": "Batches"},
            node(1, "inject", "Each batch", 120, 80, props=[{"p": "payload"}], payload="12", payloadType="num", repeat="", wires=[["n2"]]),
            node(2, "function", "Roast loss", 320, 140 + shift, func="// Checked on Monday\n" * self.later + CODE, outputs=1, wires=[[]]),
            node(3, "debug", "Show weight", 540, 80 + shift * 3, **debug),
            node(4, "debug", "Ledger", 540, 220 - shift, **debug),
        ]
        if self.later:
            nodes.insert(1, node(5, "debug", "Ledger copy", 540, 220, **debug))
        (self.work / "flows.json").write_text(json.dumps(nodes))
        with self.serve("node", modules / "node-red/red.js", "-u", self.work):
            yield

    def state(self) -> State:
        nodes = json.loads((self.work / "flows.json").read_text())
        return {f"{node['id']} {key}": node[key] for node in nodes for key in ("name", "label", "func", "wires") if key in node}
