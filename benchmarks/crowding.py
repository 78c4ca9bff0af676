"""Replays many conversations into one memory, and counts what leaks from one into another.

Each gets its own sessions and its own hour. Since their subjects are unrelated, a thread that holds
messages of two is a wrong merge, and a decision or rule replaced from another is a wrong supersession.
"""

import argparse

from scenarios import load, remember

from cortexd.model import times
from cortexd.model.items import Kind


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--explain", action="store_true")
    arguments = parser.parse_args()
    scenarios = load(arguments.sets)
    start = times.now() - len(scenarios) * times.HOUR
    derived = remember(
        message
        | {
            "session": f"{scenario.name} {message.get('session')}",
            "timestamp": start + hour * times.HOUR + second * 1000,
        }
        for hour, scenario in enumerate(scenarios)
        for second, message in enumerate(scenario.messages)
    )

    def origin(seq: int) -> str:
        return derived.event(seq).session.partition(" ")[0]

    threads, replaceable = derived.newest(Kind.THREAD), derived.newest(Kind.DECISION) + derived.newest(Kind.RULE)
    merged = [thread for thread in threads if len(set(map(origin, thread.sources))) > 1]
    replaced = [(old, new) for old in replaceable if (new := derived.item(old.superseded_by))]
    wrong = [(old, new) for old, new in replaced if origin(old.sources[0]) != origin(new.sources[0])]
    if arguments.explain:
        for thread in merged:
            stranger = next(seq for seq in thread.sources if origin(seq) != origin(thread.sources[0]))
            print(f"merged: {thread.text} <- {derived.event(stranger).text[:120]!r}")
        for old, new in wrong:
            print(f"superseded: {old.text} <- {new.text}")
    print(f"{len(scenarios)} conversations: {len(merged)} of {len(threads)} threads wrongly merged,", end=" ")
    print(f"{len(wrong)} of {len(replaced)} supersessions wrong")


if __name__ == "__main__":
    main()
