"""The learned policies: each one's lineage in the database, and its snapshot as a file that a person can read."""

import json
import sqlite3
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from cortexd import disk
from cortexd.model.errors import StoreError
from cortexd.text.digest import short_digest

FOLDER = "policy"
_SPARE = 10
"""How many are kept that serve no more, or never did."""


class Stage(StrEnum):
    SHADOW = "shadow"
    PROMOTED = "promoted"
    """The latest of these serves, and the earlier ones stand behind it."""
    PASSED_OVER = "passed_over"
    ROLLED_BACK = "rolled_back"


class Policy(NamedTuple):
    number: int
    stage: Stage
    parent: str
    """What served when it was trained, or when it was promoted."""
    digest: str
    trained_at: int
    trained_on: int
    """The last frame of those that there were then."""
    changed_at: int = 0
    """When it was promoted or rolled back."""
    changed_on: int = 0
    report: dict[str, Any] | None = None

    @property
    def name(self) -> str:
        return f"p{self.number}"


class Policies:
    """The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection, store_folder: Path | None) -> None:
        self._db, self._folder = connection, store_folder

    def all(self) -> list[Policy]:
        """Newest first."""
        rows = self._db.execute("select * from policy order by number desc")
        return [Policy(n, Stage(stage), *rest)._replace(report=json.loads(report)) for n, stage, *rest, report in rows]

    def in_use(self) -> list[Policy]:
        """The candidate and the promoted ones, newest first, without their reports."""
        query = "select number, stage, parent, digest, trained_at, trained_on from policy where stage in (?, ?)"
        rows = self._db.execute(f"{query} order by number desc", (Stage.SHADOW, Stage.PROMOTED))
        return [Policy(number, Stage(stage), *rest) for number, stage, *rest in rows]

    def add(self, policy: Policy, snapshot: bytes) -> Policy:
        """It gets its number, and takes the last candidate's place. Raises StoreError."""
        self._db.execute("update policy set stage = ? where stage = ?", (Stage.PASSED_OVER, Stage.SHADOW))
        policy = policy._replace(digest=short_digest(snapshot))
        added = self._db.execute("insert into policy values (null, ?, ?, ?, ?, ?, ?, ?, 'null')", policy[1:-1])
        policy = policy._replace(number=added.lastrowid or 0)
        try:
            disk.replace(self.path(policy), snapshot, 0o600, durable=True)
        except OSError as error:
            raise StoreError(f"cannot write {self.path(policy)}: {error.strerror}") from None
        for stages in ((Stage.PROMOTED,), (Stage.PASSED_OVER, Stage.ROLLED_BACK)):
            self.drop([old for old in self.all() if old.stage in stages][_SPARE:])
        return policy

    def update(self, policy: Policy, was: Stage) -> bool:
        """Returns whether it still stood at that stage."""
        query = "update policy set stage = ?, parent = ?, changed_at = ?, changed_on = ?, report = ? where number = ?"
        told = policy.stage, policy.parent, policy.changed_at, policy.changed_on, json.dumps(policy.report)
        return bool(self._db.execute(f"{query} and stage = ?", (*told, policy.number, was)).rowcount)

    def snapshot(self, policy: Policy) -> bytes | None:
        """None if it is missing, or is not what was trained."""
        with suppress(OSError):
            if short_digest(data := self.path(policy).read_bytes()) == policy.digest:
                return data
        return None

    def path(self, policy: Policy) -> Path:
        assert self._folder is not None  # a store in memory keeps no frames to train on
        return self._folder / FOLDER / f"{policy.name}.json"

    def drop(self, policies: list[Policy]) -> None:
        for policy in policies:
            self._db.execute("delete from policy where number = ?", (policy.number,))
            self.path(policy).unlink(missing_ok=True)
