"""The briefings on disk, in the store's folder. The hook and the plugin read them when the daemon does not answer.

| File              | Holds                                                                                   |
| last.json         | Each host's latest briefing for the owner                                               |
| <hash>.pin.json   | What an OpenClaw session is given on every turn, so that its prompt cache holds         |
| <hash>.last.json  | The latest briefing of a group or a peer, who must never fall back on the owner's       |
| compact.json      | BRIEFING.md as the model has reworded it, which holds while the template is the same    |

The hash is the SHA-256 of the session key. The caller holds the render lock and a transaction.
"""

import json
import shutil
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

from cortexd import disk
from cortexd.formats.session_keys import read_key
from cortexd.model.hosts import Host
from cortexd.model.times import DAY
from cortexd.settings import Settings
from cortexd.store.derived import Derived
from cortexd.text.digest import short_digest
from cortexd.views import hosted
from cortexd.views.briefing import FOR_A_NEW_SESSION
from cortexd.views.state import State

FOLDER = "briefings"
_UNUSED_AFTER = 30 * DAY


class KeptBriefings:
    def __init__(self, store_folder: Path, derived: Derived) -> None:
        self._folder, self._derived = store_folder / FOLDER, derived

    def pinned(self, session: str, model: str) -> str | None:
        """Needs no lock. None once the session has lost its context, or has another model or audience."""
        pin, loss = disk.read_object(self._path(session, "pin")), self._derived.journal.last_loss(session)
        holds = pin.get("seq", -1) >= (loss[0] if loss else 0) and model in ("", pin.get("model"))
        return pin.get("text") if holds and pin.get("audience") == hosted.audience_of(self._derived, session) else None

    def pin(self, session: str, text: str, now: int, model: str) -> None:
        for path in self._folder.glob("*.*.json"):
            if now - path.stat().st_mtime * 1000 > _UNUSED_AFTER:
                path.unlink()
        key, audience = read_key(session), hosted.audience_of(self._derived, session)
        pin = {"text": text, "seq": self._derived.journal.head(), "audience": audience, "model": model}
        self._save(self._path(session, "pin"), pin)
        if key.is_group or key.is_peer:
            self._save(self._path(session, "last"), {"text": text, "session": session, "seq": pin["seq"]})

    def refresh(self, state: State, settings: Settings, brief: Callable[[str], str]) -> None:
        """`state` is the owner's, and `brief` renders for an OpenClaw session."""
        fresh = hosted.for_session(state, self._derived, settings, "")
        texts = {host: hosted.render_hosted(fresh, settings, host) for host in Host}
        self._save(self._folder / "last.json", {**texts, "for_a_new_session": list(FOR_A_NEW_SESSION)})
        for path in self._folder.glob("*.last.json"):
            kept = disk.read_object(path)
            if kept and (seq := self._derived.journal.last_change(kept["session"])) > kept["seq"]:
                self._save(path, kept | {"text": brief(kept["session"]), "seq": seq})

    def reworded(self, template: str) -> str | None:
        kept = disk.read_object(self._folder / "compact.json")
        return kept.get("text") if kept.get("of") == short_digest(template) else None

    def keep_rewording(self, template: str, text: str) -> None:
        self._save(self._folder / "compact.json", {"of": short_digest(template), "text": text})

    def clear(self) -> None:
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def _path(self, session: str, kind: str) -> Path:
        return self._folder / f"{sha256(session.encode()).hexdigest()}.{kind}.json"

    def _save(self, path: Path, document: dict[Any, Any]) -> None:
        if disk.read_object(path) != document:
            disk.replace(path, json.dumps(document).encode(), 0o600)
