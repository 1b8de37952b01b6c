"""Each step as it happens, from asynchronous code: python events.py URL"""

import asyncio
import sys

import browse_url


async def main(url: str) -> None:
    async with browse_url.stream(task="What does this site sell?", start_url=url) as run:
        async for event in run:
            if event["event"] == "acted":
                print(event["step"], event["description"])
        outcome = await run.wait_async()
    print(outcome.status, outcome.answer)


asyncio.run(main(sys.argv[1]))
