"""The official Python client completes a form and a task. Arguments: the site, then the server's command or its URL and token."""

import asyncio
import json
import os
import re
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def main(site, server, *rest):
    if server.startswith("http"):
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {rest[0]}"}, timeout=120)
        transport = streamable_http_client(server, http_client=http)
    else:
        transport = StdioServerParameters(command=server, args=list(rest), env=dict(os.environ))
    async with Client(transport, mode=os.environ["MODE"]) as client:

        async def call(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == fails, result
            return result.content[0].text if result.content[0].type == "text" else result.content[0].mime_type

        tools = (await client.list_tools()).tools
        assert len(tools) == 5 and len(json.dumps([tool.model_dump(exclude_none=True) for tool in tools])) <= 8000
        listing = await call("browser", action="open", url=site)
        await call("browser", action="fill", mark=int(re.search(r'\[(\d+)\] textbox "Name"', listing)[1]), text="Ada")
        await call("browser_storage", action="set", name="in", value="t0ken")
        assert "Sent" in await call("browser", action="click", selector="button")
        assert await call("browser_capture", action="screenshot") == "image/png"
        assert "t0ken" not in await call("browser_storage", action="list")
        assert "--allow-cookie-values" in await call("browser_storage", True, action="get", name="in")
        assert "--allow-cookie-values" in await call("browser_storage", True, action="save")
        assert "--allow-eval" in await call("browser", True, action="eval", text="1")
        assert "allowed" in await call("browser", True, action="open", url=site.replace("127.0.0.1", "localhost"))
        assert "closed" in await call("browser", True, action="open", url=f"file://{__file__}", session="second")
        assert "/downloads/out" in await call("browser_capture", action="pdf", file="../../out.pdf")
        assert site in await call("browser_session", action="list")
        code = "for (let n = 0; n < 200; n++) emit({ n, words: 'some words of a row '.repeat(100) })"
        large = await client.call_tool("browser", {"action": "run_code", "code": code})
        rows, (cut,) = large.structured_content["data"]["rows"], large.structured_content["truncated"]
        assert (cut["kept"], cut["of"]) == (len(rows), 200), cut
        assert len(large.content[0].text) < 70_000
        assert json.dumps(rows, separators=(",", ":")) in large.content[0].text
        lines = []

        async def note(progress, total, message):
            lines.append(message)

        result = await client.call_tool("browse_url", {"task": "Send it", "start_url": site}, progress_callback=note)
        assert json.loads(result.content[0].text) == result.structured_content
        assert result.structured_content["status"] == "done" and any("click" in line for line in lines), (result, lines)
        assert "of yours" in await call("browse_url", True, task="Again", follow_up="last")
        again = await client.call_tool("browse_url", {"task": "Again", "follow_up": result.structured_content["run_id"]})
        assert again.structured_content["final_url"] == result.structured_content["final_url"], again


asyncio.run(main(*sys.argv[1:]))
