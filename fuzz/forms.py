"""What each output must look like, whatever text is in it. The property tests use these checks too."""

import json
import re
from typing import Any, NoReturn
from xml.etree import ElementTree

from markdown_it import MarkdownIt

from cortexd.views.lines import BEGIN, END

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = MarkdownIt("commonmark")
_BLOCKS = ("heading", "paragraph", "bullet_list", "list_item", "inline")
_SPANS = ("text", "softbreak", "hardbreak", "code_inline", "em", "strong")


def check_terminal(text: str) -> None:
    assert not _CONTROL.search(text), ascii(text)


def read_json(text: str) -> Any:
    """As strictly as other languages do: no NaN, and no half characters."""

    def refuse(constant: str) -> NoReturn:
        raise AssertionError(f"{constant} is not JSON")

    value = json.loads(text, parse_constant=refuse)
    json.dumps(value, ensure_ascii=False).encode()
    return value


def read_markdown(text: str, begin: str = BEGIN) -> list[str]:
    """The headings of a text that is one marked block of headings, paragraphs and lists, with no link or HTML."""
    check_terminal(text)
    first, *lines, last = text.splitlines()
    assert (first, last, text.count("<!--")) == (begin, END, 2), text
    found: dict[str, Any] = {}
    tokens = _MARKDOWN.parse("\n".join(lines), found)
    assert not found.get("references"), text
    quoted = 0
    for token in tokens:
        # A file of the packet is quoted with its own headings and lists.
        quoted += token.nesting * token.type.startswith("blockquote")
        assert quoted or token.type.startswith((*_BLOCKS, "blockquote")), (token.type, text)
        assert quoted or token.level == 0 or not token.type.startswith("heading"), text
        assert all(span.type.startswith(_SPANS) for span in token.children or ()), token.content
    return [tokens[at + 1].content for at, one in enumerate(tokens) if one.type == "heading_open" and not one.level]


def read_recall(text: str, most_chars: int) -> list[str]:
    """The texts of the block's items."""
    if not text:
        return []
    check_terminal(text)
    block = ElementTree.fromstring(text)
    assert block.tag == "cortexd-recall" and len(text) <= most_chars, text
    assert len(text.splitlines()) == len(block) + 3, text
    for item in block:
        assert item.tag == "item" and not len(item) and item.tail == "\n", text
        assert {"id", "kind", "verdict"} <= item.attrib.keys(), text
    return [item.text or "" for item in block]


def check_files(files: dict[str, str]) -> None:
    """Generated files, by their names."""
    for name, text in files.items():
        if name.endswith(".md"):
            read_markdown(text)
        else:
            for document in text.splitlines() if name.endswith(".jsonl") else [text]:
                assert read_json(document)["generator"] == "cortexd"
