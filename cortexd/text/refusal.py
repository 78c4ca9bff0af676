"""A statement that ends by refusing part of an earlier one: "use pnpm, not npm" after "use npm".

It holds all the words of the earlier one, and so looks like a repeat.
"""

from cortexd.text.lexicon import Lexicon


def turned_down(lexicon: Lexicon, earlier: str, later: str) -> set[str]:
    """The terms and values that `earlier` asks for, and that `later` names only to refuse them."""
    head, tail = _parted(lexicon, later)
    if not tail:
        return set()
    (asked, _), refused = _parted(lexicon, earlier), lexicon.named(tail) - lexicon.named(head)
    return refused if not lexicon.denies(asked) and refused <= lexicon.named(asked) else set()


def takes_its_place(lexicon: Lexicon, earlier: str, later: str) -> bool:
    """Whether `later` says the same with something else where the refused thing stood, and so is no exception."""
    if not (refused := turned_down(lexicon, earlier, later)):
        return False
    (asked, _), (head, tail) = _parted(lexicon, earlier), _parted(lexicon, later)
    old, new = lexicon.named(asked), lexicon.named(head)
    is_alike = old - refused <= new and 0 < len(new - old) <= len(refused) + 1
    # "In Firefox too, not just Chrome" adds, and "answer him in German" makes an exception.
    gained = set(lexicon.words(later)).difference(lexicon.words(earlier))
    is_plain = gained.isdisjoint([*lexicon.words(tail)[1:], *lexicon.qualifiers, *lexicon.conditions])
    return is_alike and is_plain and _leads(lexicon, head, new - old) <= _leads(lexicon, asked, refused)


def _parted(lexicon: Lexicon, text: str) -> tuple[str, str]:
    """Before and after the comma of a last ", not …"."""
    head, _, tail = text.rpartition(", ")
    denial, *rest = lexicon.words(tail) or [""]
    # "Don't forget the tests" refuses nothing.
    only_names = all(lexicon.is_stop_word(word) or lexicon.named(word) for word in rest)
    return (head, tail) if head and lexicon.denies(denial) and only_names else (text, "")


def _leads(lexicon: Lexicon, text: str, names: set[str]) -> set[str]:
    """The words that stand right before them."""
    words = ["", *lexicon.words(text)]
    is_one = [not names.isdisjoint(lexicon.named(word)) for word in words]
    return {word for word, own, following in zip(words, is_one, is_one[1:], strict=False) if following and not own}
