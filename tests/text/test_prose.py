from hypothesis import given
from hypothesis import strategies as st

from cortexd.text.fold import Folder
from cortexd.text.prose import HEAD_CHARS, SENTENCE_CHARS, TAIL_CHARS, read_prose


def sentences(text):
    return [span.text for span in read_prose(text, {"z.b", "e.g"}, {"am"}).spans]


def test_abbreviations_ordinals_and_versions_end_no_sentence():
    text = "Nimm z.B. Version 3.12 am 3. April. Dann **weiter**! Ok?"
    assert sentences(text) == ["Nimm z.B. Version 3.12 am 3. April.", "Dann weiter!", "Ok?"]


def test_code_quotes_tables_and_logs_are_no_prose():
    text = "Look:\n```\nwe decided\n```\n> quoted\n| a | b |\n2026-03-02 09:14:00 ERROR x\n$ make\n- Real."
    assert sentences(text) == ["Look:", "Real."]


def test_inline_code_and_quotations_stay_but_are_masked():
    [span] = read_prose("""He wrote "it works" and `done`, but don't trust it""", (), ()).spans
    assert span.masked == "He wrote __________ and ______, but don't trust it"


def test_a_long_message_is_read_at_its_head_and_tail():
    found = sentences("First.\n" + "Filler words.\n" * 2000 + "Middle.\n" + "Filler words.\n" * 2000 + "Last.")
    assert (found[0], found[-1]) == ("First.", "Last.")
    assert "Middle." not in found
    assert sum(map(len, found)) <= HEAD_CHARS + TAIL_CHARS


@given(st.text("ab .\n`\"'*", max_size=80), st.integers(1, 40))
def test_sentences_are_bounded_and_masks_line_up(text, times):
    for span in read_prose(text * times, (), ()).spans:
        assert 0 < len(span.text) == len(span.masked) <= SENTENCE_CHARS


def test_a_folded_span_leads_back_to_the_original():
    folder, text = Folder({"ü": "ue", "ß": "ss"}), "İ Grüße an Müller’s Büro"
    start = folder.fold(text).index("mueller's")
    assert text[slice(*folder.span(text, start, start + 9))] == "Müller’s"


def test_the_lines_of_a_diff_are_no_prose():
    text = "Look:\n@@ -1,9 +1,9 @@\n-remove the old file\n\n+we decided to keep it\n and go on\n- Real."
    assert sentences(text) == ["Look:", "Real."]
