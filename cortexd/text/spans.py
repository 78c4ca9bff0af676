"""Cuts marked stretches out of text, in one pass whatever the text."""

import re


def cut_spans(text: str, opening: re.Pattern[str], closing: re.Pattern[str]) -> str:
    """A mark that is never closed takes the rest with it only at the very start: elsewhere it is a mention."""
    kept, at = [], 0
    while start := opening.search(text, at):
        end = closing.search(text, start.end())
        if end is None:
            if not at and not text[: start.start()].strip():
                return ""
            break
        kept.append(text[at : start.start()])
        at = end.end()
    return "".join([*kept, text[at:]])
