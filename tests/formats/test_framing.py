import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexd.formats.framing import MAX_RECORD_BYTES, TOO_DEEP, TOO_LARGE, Framer
from tests.talk import jsonl

RECORDS = [{"content": "Grüße 🙂", "n": [1, {"a": "}"}]}, {"content": "zwei\nZeilen\u2028"}, {"content": "three"}]
LINES = jsonl(RECORDS)
SAVED = {
    "plain": LINES.encode(),
    "bom": LINES.encode("utf-8-sig"),
    "utf-16": LINES.encode("utf-16"),
    "utf-16 without a mark": LINES.encode("utf-16-be"),
    "utf-32": LINES.encode("utf-32"),
    "crlf": LINES.replace("\n", "\r\n").encode(),
    "cr": LINES.replace("\n", "\r").encode(),
    "blank lines": ("\n \n" + LINES.replace("\n", "\n\n")).encode(),
    "no last newline": LINES.rstrip("\n").encode(),
    "array": json.dumps(RECORDS).encode(),
    "pretty array": json.dumps(RECORDS, indent=2).replace("\n", "\r\n").encode("utf-16"),
    "pretty objects": "\n".join(json.dumps(record, indent=4) for record in RECORDS).encode(),
}


def frame(data):
    return [(record.line, record.fault or record.value) for record in Framer().feed(data, final=True)]


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(way):
    assert [value for _, value in frame(SAVED[way])] == RECORDS


@pytest.mark.parametrize("way", SAVED)
def test_byte_by_byte_with_a_restart_after_each(way):
    data, place, found = SAVED[way], Framer().place, []
    for end in range(1, len(data) + 1):
        framer = Framer(replace(place))
        found += [record.fault or record.value for record in framer.feed(data[place.offset : end])]
        place = framer.place
    assert found == RECORDS


def test_windows_1252():
    assert frame('{"content": "Grüße – 5 €"}'.encode("cp1252")) == [(1, {"content": "Grüße – 5 €"})]


@pytest.mark.parametrize(
    "bad", ["not json", '{"content": "cut', '{"content":', '{"a": 1,', "42", "[INFO] up", '{"a": [']
)
def test_a_bad_line_is_named_and_never_blocks_the_next(bad):
    records = Framer().feed(f'{{"n": 1}}\n{bad}\n{{"n": 3}}\n'.encode())
    assert [(r.line, r.value, bool(r.fault)) for r in records] == [
        (1, {"n": 1}, False),
        (2, None, True),
        (3, {"n": 3}, False),
    ]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_bad_element_costs_no_other(indent):
    text = json.dumps([{"n": 1}, {"n": "bad", "parts": [{"x": 1}]}, {"n": 3}], indent=indent).replace('"bad"', "bad")
    values = [record.value for record in Framer().feed(text.encode(), final=True)]
    assert values == [{"n": 1}, None, {"n": 3}]


def test_a_huge_record_is_refused_without_being_held():
    framer = Framer()
    records = framer.feed(b'{"content": "')
    for _ in range(12):
        records += framer.feed(b"x" * 4 * 1024 * 1024)
        assert framer.read_offset - framer.place.offset <= MAX_RECORD_BYTES
    records += framer.feed(b'"}\n{"n": 2}\n')
    assert [(record.line, record.fault or record.value) for record in records] == [(1, TOO_LARGE), (2, {"n": 2})]


def test_endless_nesting_is_refused():
    assert frame(b'{"a":' + b"[" * 200_000 + b'\n{"n": 2}') == [(1, TOO_DEEP), (2, {"n": 2})]


@given(st.binary(max_size=60).map(lambda junk: b"junk" + junk.replace(b"{", b"").replace(b"[", b"")))
def test_any_junk_leaves_its_neighbours_whole(junk):
    values = [value for _, value in frame(b'{"n": 1}\n' + junk + b'\n{"n": 2}\n')]
    assert (values[0], values[-1]) == ({"n": 1}, {"n": 2})


@pytest.mark.parametrize("text", ['[{"n": 1},{"n": oops},{"n": 3}]', '{"n": 1}\r{"n": oops}\r{"n": 3}'])
def test_a_bad_record_on_a_line_that_never_ends_blocks_nothing(text):
    assert [record.value for record in Framer().feed(text.encode())] == [{"n": 1}, None, {"n": 3}]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('[{"n": 1}, {"n": oops}, {"n": 3}]', [{"n": 1}, None, {"n": 3}]),
        ('[{"n":\n 1}, {"n": 2\n}]', [{"n": 1}, {"n": 2}]),
        ('[{"n": 1}, 2.5e3, {"n": 3}]', [{"n": 1}, 2500, {"n": 3}]),
    ],
)
def test_where_a_read_ends_costs_no_element_of_an_array(text, values):
    for cut in range(len(text)):
        first = Framer()
        records = first.feed(text[:cut].encode())
        records += Framer(replace(first.place)).feed(text[first.place.offset :].encode(), final=True)
        assert [record.value for record in records] == values


def test_a_damaged_character_in_utf_32_costs_only_itself():
    data = '{"n": 1}\n{"n": "?"}\n{"n": 3}\n'.encode("utf-32-le").replace(b"?\0\0\0", b"\xff" * 4)
    assert frame(b"\xff\xfe\0\0" + data) == [(1, {"n": 1}), (2, {"n": "\ufffd"}), (3, {"n": 3})]
