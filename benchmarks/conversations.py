"""Support conversations for the benchmarks to fill a project with."""

import random

from tests.support.chats import agent, chat, tool, user

THINGS = ("lamp", "kettle", "blanket", "monitor", "backpack", "grinder", "helmet", "router", "mirror", "speaker")


def order(copy: int, number: int) -> str:
    """All are equally long, so the links of a copy still point at the right characters."""
    return f"Q{copy:03}-{number:03}"


def refund(number: int, dice: random.Random, *, fails: bool) -> dict:
    """The agent claims the refund either way."""
    reference, thing, total = order(0, number), dice.choice(THINGS), dice.randrange(1000, 30000) / 100
    found = {"order": reference, "items": [{"name": thing, "price": total}], "status": "delivered", "total": total}
    refunded = "Error: the gateway did not answer" if fails else {"refunded": total, "status": "done"}
    return chat(
        user(f"Hello, the {thing} from order {reference} arrived broken. Could I have my money back, please?"),
        tool("find_order", found, order=reference),
        tool("issue_refund", refunded, order=reference, amount=total),
        agent(f"I'm sorry about the {thing}. I've refunded ${total:.2f} for order {reference}."),
    )
