"""The official Python client is asked about writes. Arguments: the site, then the server's command."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult


async def main(site, server, *rest):
    answers = [{"decision": "refuse", "words": "Not yet"}, {"decision": "once"}, {"decision": "once"}]
    questions = []

    async def answer(context, params):
        questions.append(params.message)
        return ElicitResult(action="accept", content=answers.pop(0))

    transport = StdioServerParameters(command=server, args=list(rest), env=dict(os.environ))
    async with Client(transport, mode=os.environ["MODE"], elicitation_callback=answer) as client:
        await client.call_tool("browser", {"action": "open", "url": site})
        await client.call_tool("browser", {"action": "fill", "selector": "input", "text": "Ada"})
        refused = await client.call_tool("browser", {"action": "click", "selector": "button"})
        assert refused.is_error and "Not yet" in refused.content[0].text, refused
        approved = await client.call_tool("browser", {"action": "click", "selector": "button"})
        assert not approved.is_error, approved
        task = await client.call_tool("browse_url", {"task": "Send it", "start_url": site})
        assert task.structured_content["status"] == "done", task
        assert len(questions) == 3 and f"would send POST {site}/tell" in questions[0] and "Ada" in questions[0], questions

    async with Client(transport, mode=os.environ["MODE"]) as cannot_be_asked:
        task = await cannot_be_asked.call_tool("browse_url", {"task": "Send it", "start_url": site})
        assert task.structured_content["status"] == "needs_input", task


asyncio.run(main(*sys.argv[1:]))
