"""A function of yours as an action, and a rule for what may be sent: python own_action.py URL"""

import sys

import browse_url

STOCK = {"Steel kettle": 2}


def our_stock(article: str) -> int:
    """How many of an article our own warehouse has."""
    return STOCK.get(article, 0)


def approve(write: browse_url.HeldWrite) -> browse_url.Decision:
    print(f"{write.action} would send {write.method} {write.url}")
    return "Stop before the checkout." if "checkout" in write.url else True


outcome = browse_url.run(
    task="Put each kettle of which we have fewer than 3 into the basket.",
    start_url=sys.argv[1],
    actions=[our_stock],
    on_write=approve,
    on_question=input,
)
print(outcome.status, outcome.answer)
