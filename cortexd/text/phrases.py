"""Cuts text to a length without cutting a word."""


def shorten(text: str, limit: int) -> str:
    text = " ".join(text[: limit * 4].split())
    if len(text) <= limit:
        return text
    cut = text[:limit].rpartition(" ")[0]
    return (cut if len(cut) > limit // 2 else text[: limit - 1]).rstrip(" ,;:-") + "…"


def head_and_tail(text: str, head: int, tail: int) -> str:
    if len(text) <= head + tail:
        return text
    return f"{shorten(text, head)} {text[-tail:].partition(' ')[2] or text[-tail:]}"
