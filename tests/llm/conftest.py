import json

import pytest

from cortexd import Cortex
from cortexd.agents.roster import Roster
from cortexd.llm import batches
from cortexd.llm.answer import read_answer
from cortexd.settings import load_settings
from tests.talk import at, script

SOON = at(hours=1)


class Talk:
    def __init__(self, cortex, roster):
        self.cortex, self.roster, self._minute, self.job = cortex, roster, 0, None

    def say(self, *lines, **shared):
        self.cortex.ingest(script(*lines, start=self._minute, **shared))
        self._minute += len(lines)

    def call(self):
        roster = self.roster
        self.job = batches.plan(roster.workspace(roster.default), roster.settings, roster.detector(), set(), 2**62).job
        return self.job and json.loads(self.job.prompt.user)

    def answer(self, **value):
        roster = self.roster
        findings, dropped = read_answer(value, self.job.prompt, roster.detector().lexicon, roster.settings.zone)
        batches.store(roster.workspace(roster.default), self.job, findings, "test")
        return dropped

    def hear(self, *lines, shared=None, **value):
        self.say(*lines, **shared or {})
        assert self.call()
        return self.answer(**value)

    def memory(self):
        c = self.cortex
        lists = c.threads(history=True), c.decisions(history=True), c.commitments(history=True), c.rules(history=True)
        return *lists, c.facts(history=True), c.brief(as_of=SOON)

    def threads(self):
        return [(thread["title"], thread["status"]) for thread in self.cortex.threads(history=True, as_of=SOON)]


@pytest.fixture
def talk(workspace, home):
    settings = load_settings(None, {("llm", "enabled"): True, ("llm", "batch_size"): 10})
    with Cortex(workspace, config=settings) as cortex, Roster(home, settings, workspace) as roster:
        talk = Talk(cortex, roster)
        yield talk
        # Whatever a test did, the journal alone must give the same memory.
        live = talk.memory()
        cortex.rebuild()
        assert talk.memory() == live
