import os
import stat
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexd import CortexError
from cortexd.views import editor as editing
from cortexd.views.editor import Editor
from cortexd.views.lines import END
from cortexd.views.marked import BEGIN

WORDS = st.text(st.sampled_from("ab ü—#-*`>\t\x0c\u2028日"), max_size=12)
SAVED_AS = [("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff"), ("cp1252", "")]
STEPS = st.lists(
    st.tuples(st.just("put"), st.lists(WORDS, max_size=4))
    | st.tuples(st.sampled_from(["above", "below", "inside"]), WORDS),
    max_size=10,
)


@pytest.fixture
def editor(tmp_path):
    return Editor(tmp_path, tmp_path / ".cortexd")


@given(
    st.lists(WORDS, max_size=4), STEPS, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(SAVED_AS), st.booleans()
)
def test_the_users_text_is_unchanged_under_any_sequence_of_updates(start, steps, end, saved_as, is_ended):
    encoding, mark = saved_as
    with tempfile.TemporaryDirectory() as folder:
        path, editor = Path(folder, "MEMORY.md"), Editor(Path(folder), Path(folder, ".cortexd"))

        def save(text):
            path.write_bytes((mark + text).encode(encoding, "replace"))

        def load():
            return path.read_bytes().decode(encoding).removeprefix(mark)

        save(end.join(["# Für mich", "", *start]) + end * is_ended)
        editor.put("MEMORY.md", [])
        above, _, below = load().partition(f"{BEGIN}{end}{END}{end}")
        assert above.rstrip("\r\n") == end.join(["# Für mich", "", *start]).rstrip("\r\n").encode(
            encoding, "replace"
        ).decode(encoding)
        strays = ""
        for number, (action, words) in enumerate(steps):
            if action == "put":
                editor.put("MEMORY.md", [f"- ours {line}" for line in words])
                below, strays = strays + below, ""
                head, _, rest = load().partition(BEGIN + end)
                block, _, tail = rest.partition(END + end)
                assert (head, block.count("ours"), block.count(end), tail) == (above, len(words), len(words), below)
                continue
            line = f"mine {number} {words}{end}".encode(encoding, "replace").decode(encoding)
            if action == "above":
                above, text = line + above, line + load()
            elif action == "below":
                below, text = below + line, load() + line
            else:
                strays, text = strays + line, load().replace(END, line + END)
            save(text)


def test_mode_and_links_stay_and_an_unchanged_file_is_not_written(editor, tmp_path):
    (real := tmp_path / "real.md").write_text("mine")
    real.chmod(0o640)
    (tmp_path / "MEMORY.md").symlink_to("real.md")
    assert editor.put("MEMORY.md", ["- ours"])
    inode = real.stat().st_ino
    assert not editor.put("MEMORY.md", ["- ours"])
    assert real.read_text() == f"mine\n\n{BEGIN}\n- ours\n{END}\n"
    assert ((tmp_path / "MEMORY.md").is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)
    assert real.stat().st_ino == inode


@pytest.mark.parametrize(
    "text",
    [
        f"{BEGIN}\nmine",
        f"mine\n{END}",
        f"{END}\n{BEGIN}",
        f"{BEGIN}\n{END}\nmine\n{BEGIN}\n{END}",
        f"{BEGIN[:30]}\nmine\n{END}",
    ],
)
def test_broken_markers_are_left_alone(editor, tmp_path, text):
    (tmp_path / "MEMORY.md").write_text(text)
    with pytest.raises(CortexError, match="broken cortexd markers"):
        editor.put("MEMORY.md", ["- ours"])
    assert (tmp_path / "MEMORY.md").read_text() == text


def test_a_pasted_briefing_and_a_mention_of_the_marks_are_the_users(editor, tmp_path):
    text = f"<!-- cortexd:begin (generated) -->\n- pasted\n{END}\nIt ends at `{END}`.\n"
    (tmp_path / "MEMORY.md").write_text(text)
    for line in ("- one", "- two"):
        editor.put("MEMORY.md", [line])
    assert (tmp_path / "MEMORY.md").read_text() == f"{text}\n{BEGIN}\n- two\n{END}\n"


@pytest.mark.parametrize("name", ["SOUL.md", "USER.md", "AGENTS.md"])
def test_three_files_are_never_written_not_even_through_a_link(editor, tmp_path, name):
    (tmp_path / name).write_text("mine")
    (tmp_path / "MEMORY.md").symlink_to(name)
    with pytest.raises(CortexError, match="never writes"):
        editor.put("MEMORY.md", ["- ours"])
    assert (tmp_path / name).read_text() == "mine"


def test_a_read_only_file_and_a_pipe_are_left_alone(editor, tmp_path):
    (tmp_path / "MEMORY.md").write_text("mine")
    (tmp_path / "MEMORY.md").chmod(0o444)
    os.mkfifo(tmp_path / "pipe.md")
    for name in ("MEMORY.md", "pipe.md"):
        with pytest.raises(CortexError, match="left as it is"):
            editor.put(name, ["- ours"])
    assert not editor.has_block("pipe.md")


def test_what_is_moved_out_of_the_block_keeps_its_blank_lines(editor, tmp_path):
    editor.put("MEMORY.md", ["- one", "", "- two"], title="Memory")
    (path := tmp_path / "MEMORY.md").write_text(path.read_text().replace("- one\n", "- one\nmine\n\n日本\n"))
    editor.put("MEMORY.md", ["- one"])
    assert path.read_text().endswith(f"- one\n{END}\nmine\n\n日本\n")


def test_without_the_store_the_blocks_lines_become_the_users(editor, tmp_path):
    editor.put("MEMORY.md", ["- [r1] Never push to main."], title="Memory")
    Editor(tmp_path, tmp_path / "another").put("MEMORY.md", [])
    assert (tmp_path / "MEMORY.md").read_text().endswith(f"{BEGIN}\n{END}\n- [r1] Never push to main.\n")


@pytest.mark.parametrize("how", ["append", "replace", "late"])
def test_a_concurrent_edit_is_kept(editor, tmp_path, monkeypatch, how):
    (path := tmp_path / "MEMORY.md").write_text("mine\n")
    swap, edits = editing._swap, ["theirs\n"]

    def interrupted(*arguments):
        with path.open("a") as handle:
            if edits and how == "append":
                print(edits.pop(), end="", file=handle, flush=True)
            elif edits and how == "replace":
                (tmp_path / "new").write_text("mine\n" + edits.pop())
                (tmp_path / "new").replace(path)
            done = swap(*arguments)
            handle.write(edits.pop() if edits else "")
        return done

    monkeypatch.setattr(editing, "_swap", interrupted)
    assert editor.put("MEMORY.md", ["- ours"])
    assert path.read_text() == f"mine\ntheirs\n\n{BEGIN}\n- ours\n{END}\n"
