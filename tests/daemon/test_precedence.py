import threading

import pytest

from cortexd.model import precedence
from tests.processes import eventually


@pytest.mark.parametrize(("steps", "taken"), [(range(100), 0), ((step for step in range(100)), precedence._SHORT_JOB)])
def test_a_job_waits_for_a_question_once_it_is_known_to_be_long(monkeypatch, steps, taken):
    monkeypatch.setattr(precedence, "_LONGEST_SECONDS", 600)
    done = []
    job = threading.Thread(target=lambda: [done.append(step) for step in precedence.giving_way(steps)])
    with precedence.going_first():
        job.start()
        eventually(precedence.is_waited_for)
        assert len(done) == taken
        assert len(list(precedence.giving_way(range(100)))) == 100
    job.join()
    assert (len(done), precedence.is_waited_for()) == (100, False)


def test_a_question_that_hangs_does_not_hold_the_job():
    done = []
    with precedence.going_first():
        threading.Thread(target=lambda: done.extend(precedence.giving_way(range(5000)))).start()
        eventually(lambda: len(done), 5000)
