"""What the router would have made of the stored conversation, and what that would have cost."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, get_args

from cortexd.model.errors import CortexError
from cortexd.model.events import USER, Event
from cortexd.settings.schema import Tier
from cortexd.turn.router import Router

TIERS: tuple[str, ...] = get_args(Tier)
_CHARS_PER_TOKEN, _PRICED_BY = 4, 1_000_000


def report(messages: Iterable[Event], router: Router, prices: Mapping[str, float]) -> dict[str, Any]:
    """A turn is a prompt and its replies. Context and tool output are not stored, so they are not counted."""
    if unknown := set(prices) - set(TIERS):
        raise CortexError(f"there is no tier {min(unknown)!r}; there are {', '.join(TIERS)}")
    if prices and (missing := [tier for tier in TIERS if tier not in prices]):
        raise CortexError(f"the price of {missing[0]} is missing; give one for each tier")
    if not all(0 <= price <= _PRICED_BY for price in prices.values()):
        raise CortexError("a price is a number from 0 up to a million")
    prompts, chars, intents = Counter[str](), Counter[str](), Counter[str]()
    threads: dict[str, tuple[str, str]] = {}
    """For each session, its last prompt that was no follow-up, and that one's tier."""
    for message in messages:
        if message.role == USER:
            lead = [threads[message.session][0]] if message.session in threads else []
            route = router.route(message.text, lead)
            threads[message.session] = (
                lead[0] if lead and router.is_follow_up(message.text) else message.text,
                route.tier,
            )
            prompts[route.tier] += 1
            intents[route.intent] += 1
        if message.session in threads:
            chars[threads[message.session][1]] += len(message.text)
    tokens = {tier: chars[tier] // _CHARS_PER_TOKEN for tier in TIERS}
    routed = sum(tokens[tier] * price for tier, price in prices.items()) / _PRICED_BY
    whole = sum(tokens.values()) * prices.get("frontier", 0) / _PRICED_BY
    cost = {
        "routed": round(routed, 6),
        "frontier_only": round(whole, 6),
        "saving": round(1 - routed / whole, 3) if whole else 0,
    }
    return {
        "prompts": prompts.total(),
        "tiers": {
            tier: {
                "prompts": prompts[tier],
                "share": round(prompts[tier] / (prompts.total() or 1), 3),
                "tokens": tokens[tier],
            }
            for tier in TIERS
        },
        "intents": dict(intents.most_common()),
        "cost": cost if prices else None,
    }
