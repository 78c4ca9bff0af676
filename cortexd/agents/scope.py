"""Where an item holds. The caller holds a transaction."""

import os

from cortexd.agents.places import project_agent
from cortexd.model.items import Item, Scope
from cortexd.store.derived import Derived


def are_one_project(folder: str, other: str, derived: Derived) -> bool:
    """A folder that is gone no longer tells its project. In a project's own memory, it was a worktree or has moved."""
    if project_agent(folder) == project_agent(other):
        return True
    return derived.is_of_a_project() and not (os.path.isdir(folder) and os.path.isdir(other))


def is_for_elsewhere(item: Item, session: str, cwd: str, derived: Derived) -> bool:
    """Whether it holds only for another session, or another project."""
    if item.scope is Scope.SESSION:
        return item.place != session
    return item.scope is Scope.PROJECT and bool(cwd) and not are_one_project(item.place, cwd, derived)


def covers(item: Item, other: Item, derived: Derived) -> bool:
    """Whether it holds wherever the other does."""
    is_of_a_project = item.scope is other.scope is Scope.PROJECT
    return item.scope is Scope.AGENT or (is_of_a_project and are_one_project(item.place, other.place, derived))
