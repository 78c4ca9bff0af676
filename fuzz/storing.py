"""A store in memory with every output turned on, for what a reader gave."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from cortexd.detect.detector import Detector
from cortexd.files import Files
from cortexd.keeping.export import render_export
from cortexd.model.events import Batch
from cortexd.settings import Settings
from cortexd.views import compact, documents
from cortexd.workspace import Workspace
from fuzz import forms

NOW = 1_772_470_000_000  # some hours after the seeds' conversations
SETTINGS = Settings.model_validate(
    {
        "timezone": "America/Santiago",
        "after_action": {"enabled": True},
        "packet": {"files": ["USER.md"]},
        "llm": {"batch_size": 10},
    }
)
_stored: set[int] = set()
"""Storing takes most of the time, and most changes to an input change no event."""


@cache
def detector() -> Detector:
    return Detector(SETTINGS.patterns)


@contextmanager
def checked_store() -> Iterator[Workspace]:
    """What is put into it must render well formed, and the same after `rebuild`."""
    with (
        TemporaryDirectory() as folder,
        closing(Workspace(Path(folder), None, None, SETTINGS, detector)) as store,
    ):
        yield store
        files = _render(store)
        forms.check_files(files)
        assert len(files[SETTINGS.boot_context.path]) <= SETTINGS.boot_context.max_chars
        store.rebuild()
        assert _render(store) == files


def check_events(batch: Batch) -> None:
    assert all(0 < event.at <= NOW + 5000 for event in batch.events)
    # SQLite looks into these as JSON, and refuses a NaN.
    told = {hash(json.dumps(asdict(replace(event, position=0)), allow_nan=False)) for event in batch.events}
    if told <= _stored:
        return
    _stored.update(told)
    with checked_store() as store:
        store.commit(batch, batch.events)
        assert store.commit(batch, batch.events) == 0


def _render(store: Workspace) -> dict[str, str]:
    state = Files(store).state(NOW)
    files = documents.render_files(state, SETTINGS) | render_export(store, SETTINGS)
    return files | {compact.NAME: compact.render_compact(state, store.path)}
