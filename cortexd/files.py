"""What is made from one agent's store: the workspace's files, and the briefings that hosts get."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from cortexd import disk
from cortexd.memory.screening import checked
from cortexd.model import times
from cortexd.model.errors import CortexError, StoreError
from cortexd.model.hosts import Host
from cortexd.views import compact, documents, hosted
from cortexd.views.after_action import Hindsight, look_back
from cortexd.views.attempts import MIRROR, MIRRORED, render_mirror
from cortexd.views.daily_notes import read_timeline
from cortexd.views.editor import Editor
from cortexd.views.guides import Guide, guide_paths, read_guides
from cortexd.views.kept_briefings import KeptBriefings
from cortexd.views.packet import read_packet
from cortexd.views.runs import latest_runs
from cortexd.views.state import State, read_state
from cortexd.views.writer import Writer
from cortexd.workspace import Workspace

_GUIDES_SHOWN = 4
_RENDER_LOCK_SECONDS = 10


class Files:
    """It holds no state, and no transaction may be open when it is called."""

    def __init__(self, store: Workspace) -> None:
        self._store, self._settings, self._path, self._folder = store, store.settings, store.path, store.folder

    def state(self, as_of: int | None, warnings: Sequence[str] = ()) -> State:
        """With no `as_of`, as of the newest event."""
        with self._store.reading():
            return self._state(as_of or self._store.derived.overview().last_event_at or times.now(), warnings)

    def render(self, as_of: int | None, warnings: Sequence[str] = ()) -> tuple[State, list[str], dict[str, object]]:
        """Write the files from committed state. Returns that state, what stood in the way, and the files' stamps."""
        with self._writer() as writer:
            assert self._folder is not None
            # Entries that the plugin wrote since our first start would otherwise be overwritten.
            self._store.import_plugin_files()
            state = self.state(as_of, warnings)
            files = documents.render_files(state, self._settings) | self._mirror()
            kept = KeptBriefings(self._folder, self._store.derived)
            if self._store.needs_sweep():
                writer.remove_others({*files, *documents.EXPORTS})
                kept.clear()
            if self._settings.compact.enabled:
                template, reworded = self.compact(state)
                files[compact.NAME] = reworded or template
            obstacles = writer.write(files, imported=self._store.journal.has_imports())
            with self._store.reading():
                kept.refresh(state, self._settings, lambda key: self._hosted(Host.OPENCLAW, key, state.as_of, warnings))
            return state, obstacles, writer.stamps | _mark_as_rendered(self._folder)

    def pinned(self, session: str, model: str = "") -> str | None:
        """The briefing that an OpenClaw session is being given, if it has one."""
        with self._store.reading():
            return KeptBriefings(self._folder, self._store.derived).pinned(session, model) if self._folder else None

    def brief_for(
        self, host: Host, session: str, as_of: int, warnings: Sequence[str], *, pin: bool = False, model: str = ""
    ) -> str:
        # Under the lock, so that nothing is pinned from before a `forget` that has cleared the pins.
        with self._writer() if pin and self._folder else nullcontext(), self._store.reading():
            text = self._hosted(host, session, as_of, warnings)
            if pin and self._folder:
                with suppress(OSError):  # a full disk costs the prompt cache, and not the briefing
                    KeptBriefings(self._folder, self._store.derived).pin(session, text, as_of, model)
            return text

    def compact(self, state: State) -> tuple[str, str | None]:
        """BRIEFING.md by its template, and as the model has reworded that, if it has."""
        template, settings = compact.render_compact(state, self._path), self._settings
        if not (self._folder and settings.compact.reword and settings.llm.enabled):
            return template, None
        return template, KeptBriefings(self._folder, self._store.derived).reworded(template)

    def keep_rewording(self, template: str, text: str) -> None:
        """Unless memory has changed while the model was at work, as by a `forget`."""
        assert self._folder is not None
        with self._writer():
            if self.compact(self.state(times.now()))[0] == template:
                KeptBriefings(self._folder, self._store.derived).keep_rewording(template, text)

    @contextmanager
    def editing(self) -> Iterator[Editor]:
        """For the user's own files. Raises CortexError if none may be touched yet."""
        assert self._folder is not None
        with self._writer() as writer:
            if hindrances := writer.hindrances():
                raise CortexError(hindrances[0])
            yield Editor(self._path, self._folder)

    def guides(self) -> list[Guide]:
        is_wanted = self._settings.notebook.enabled and guide_paths(self._path)
        return read_guides(self._path, self._store.detector().lexicon) if is_wanted else []

    def hindsight(self, as_of: int) -> Hindsight:
        """The caller holds a transaction."""
        return look_back(
            latest_runs(self._store.journal), self._store.detector(), as_of, self._settings.after_action.max_runs
        )

    def mirror_attempts(self) -> None:
        if self._settings.guard.mirror:
            self.write(self._mirror)

    def write(self, render: Callable[[], dict[str, str]]) -> list[str]:
        """Write further files. Returns what stood in the way."""
        with self._writer() as writer:
            return writer.write(render(), imported=False)

    def has_written(self, name: str) -> bool:
        return self._folder is not None and Writer(self._path, self._folder).has_written(name)

    def discard(self) -> None:
        """Delete the store, its backups and the files that were made from it."""
        assert self._folder and self._store.backups
        self._store.backups.discard()
        with self._writer() as writer:
            writer.remove_others(set())
            shutil.rmtree(self._folder)
        for folder in (self._path / documents.FOLDER, self._path / "memory", self._path):
            with suppress(OSError):  # it holds something of the user's
                folder.rmdir()

    def _mirror(self) -> dict[str, str]:
        if not self._settings.guard.mirror:
            return {}
        with self._store.reading():
            return {MIRROR: render_mirror(self._store.derived.attempts.between(0, 2**62, MIRRORED))}

    def _state(self, as_of: int, warnings: Sequence[str]) -> State:
        def is_safe(heading: str) -> bool:
            return not checked(self._store.detector().scanner, heading, by_agent=True).is_flagged

        timeline = read_timeline(self._path, as_of, self._settings.zone, is_safe)
        state = read_state(self._store.derived, self._settings, as_of, list(warnings), timeline)
        subjects = [thread.item.subject for thread in state.open_threads]
        return replace(
            state,
            guides=[guide for guide in self.guides() if any(map(guide.is_about, subjects))][:_GUIDES_SHOWN],
            checklist=self._settings.packet.checklist,
            files=read_packet(self._path, self._settings),
            hindsight=self.hindsight(as_of) if self._settings.after_action.enabled else Hindsight(),
        )

    def _hosted(self, host: Host, session: str, as_of: int, warnings: Sequence[str]) -> str:
        derived, settings = self._store.derived, self._settings
        audience = hosted.audience_of(derived, session)
        state = hosted.group_state(derived, settings, as_of, audience) if audience else self._state(as_of, warnings)
        return hosted.render_hosted(hosted.for_session(state, derived, settings, session), settings, host)

    @contextmanager
    def _writer(self) -> Iterator[Writer]:
        assert self._folder is not None
        self._store.restore_if_deleted()
        try:
            with FileLock(self._folder / "render.lock", timeout=_RENDER_LOCK_SECONDS):
                yield Writer(self._path, self._folder)
        except OSError as error:
            raise StoreError(f"cannot write the files in {self._path}: {error.strerror or error}") from error


def _mark_as_rendered(folder: Path) -> dict[str, object]:
    """By its stamp the daemon learns of another process's change that no file shows, such as a new fact."""
    with suppress(OSError):
        (mark := folder / "rendered").touch()
        return {str(mark): disk.stamp(mark)}
    return {}
