"""Tool rules: which calls are denied, and how a long result is cut. Pure, and light enough for the hook to import.

hosts/plugin/tools.js does the same inside OpenClaw. tests/turn/tool_cases.json holds both to it.
"""

import json
import re

_HEAD_TENTHS, _TAIL_TENTHS = 6, 3
_MARK_CHARS = 60
"""Set aside at each level of a JSON value for the mark, its key and its commas."""
_SHORT, _WORTH_ENTERING, _DEEPEST, _SMALLEST_LIMIT = 100, 200, 20, 1000
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_STRUCTURE = rf"{_STRING}|[][{{}},]"
_IN_A_STRING = r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\."
_SPACE = " \t\r\n"


def denial(tool: str, deny: list[str]) -> str:
    """Why a call is blocked, or "". A rule is a name, or a glob with `*` and `?`; case does not count."""
    for rule in deny:
        shape = "".join({"*": ".*", "?": "."}.get(letter) or re.escape(letter) for letter in rule.strip().lower())
        if re.fullmatch(shape, tool.lower(), re.S):
            return f"The tool {tool} is turned off here, by the rule {rule.strip()} in cortexd's tool_rules.deny."
    return ""


def compress(text: str, limit: int) -> str:
    """Text over the limit becomes its start, a mark and its end. JSON stays JSON, and its numbers stay as written."""
    if len(text) <= limit:
        return text
    head, tail = limit * _HEAD_TENTHS // 10, limit * _TAIL_TENTHS // 10
    if _is_json(text):
        return _cut_value(text.strip(_SPACE), head, tail, 0)
    return f"{text[:head]}\n{_mark(len(text) - head - tail)}\n{text[-tail:]}"


def compress_part(text: str, whole: int, limit: int) -> str:
    """One of a result's texts, which are `whole` long together and share the limit by their size."""
    return text if whole <= limit else compress(text, max(limit * len(text) // whole, _SMALLEST_LIMIT))


def _is_json(text: str) -> bool:
    def refuse(constant: str) -> None:
        raise ValueError(constant)

    try:
        json.loads(text, parse_int=len, parse_constant=refuse)
    except (ValueError, RecursionError):
        return False
    return True


def _mark(count: int) -> str:
    return f"[cortexd cut {count} characters]"


def _cut_value(value: str, head: int, tail: int, depth: int) -> str:
    """It works on the source text, and never parses and writes it again."""
    if len(value) <= head + tail:
        return value
    if value[0] == '"':
        return _cut_string(value[1:-1], head, tail)
    if value[0] not in "[{" or depth >= _DEEPEST:
        return f'"{_mark(len(value))}"'
    members, is_object = _members(value), value[0] == "{"
    # An object's short fields, such as a status, stay wherever they stand, unless they are too many.
    short = sum(len(member) + 1 for member in members if len(member) <= _SHORT)
    stays_up_to = _SHORT if is_object and 4 * short <= head + tail else 0
    head, tail = _less(head, tail, _MARK_CHARS + short * bool(stays_up_to))
    costs = [0 if len(member) <= stays_up_to else len(member) + 1 for member in members]
    first, last = 0, len(members) - 1
    while first <= last and costs[first] <= max(head, 0):
        head, first = head - costs[first], first + 1
    while first <= last and costs[last] <= max(tail, 0):
        tail, last = tail - costs[last], last - 1
    front, back = members[:first], members[last + 1 :]
    # What room is left goes to the members at the edges of the gap.
    if first <= last and (part := _cut_member(members[first], is_object, head, tail * (first == last), depth)):
        front.append(part)
        first += 1
    if first <= last and (part := _cut_member(members[last], is_object, 0, tail, depth)):
        back.insert(0, part)
        last -= 1
    front += [members[at] for at in range(first, last + 1) if not costs[at]]
    gap = sum(cost - 1 for cost in costs[first : last + 1] if cost)
    mark = ['"cortexd": ' * is_object + f'"{_mark(gap)}"'] if gap else []
    return value[0] + ",".join([*front, *mark, *back]) + value[-1]


def _less(head: int, tail: int, cost: int) -> tuple[int, int]:
    return (head - cost, tail) if head > tail else (head, tail - cost)


def _cut_member(member: str, has_key: bool, head: int, tail: int, depth: int) -> str:
    """ "" if too little of it would be left."""
    key = re.match(rf"\s*{_STRING}\s*:\s*" if has_key else r"\s*", member)
    assert key is not None  # the text is valid JSON
    head, tail = _less(head, tail, key.end())
    if min(head, tail) < 0 or head + tail < _WORTH_ENTERING:
        return ""
    return key[0] + _cut_value(member[key.end() :].rstrip(_SPACE), head, tail, depth + 1)


def _cut_string(inner: str, head: int, tail: int) -> str:
    head, tail = _less(head, tail, _MARK_CHARS)
    start, end = max(head, 0), len(inner) - max(tail, 0)
    for escape in re.finditer(_IN_A_STRING, inner):
        start = escape.start() if escape.start() < start < escape.end() else start
        end = escape.end() if escape.start() < end < escape.end() else end
    return f'"{inner[:start]}{_mark(end - start)}{inner[end:]}"'


def _members(container: str) -> list[str]:
    members, depth, start = [], 0, 1
    for token in re.finditer(_STRUCTURE, container):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if not depth or (depth == 1 and token[0] == ","):
            members.append(container[start : token.start()])
            start = token.end()
    return [member for member in members if member.strip(_SPACE)]
