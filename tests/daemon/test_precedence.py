import threading

from cortexd.model import precedence
from tests.processes import eventually


def test_a_long_job_waits_for_a_question_but_the_questions_own_does_not(monkeypatch):
    monkeypatch.setattr(precedence, "_LONGEST_SECONDS", 600)
    done = []
    job = threading.Thread(target=lambda: [done.append(step) for step in precedence.giving_way(range(100))])
    with precedence.going_first():
        job.start()
        eventually(precedence.is_waited_for)
        assert len(done) == precedence._SHORT_JOB
        assert len(list(precedence.giving_way(range(100)))) == 100
    job.join()
    assert (len(done), precedence.is_waited_for()) == (100, False)


def test_a_question_that_hangs_does_not_hold_the_job():
    done = []
    with precedence.going_first():
        threading.Thread(target=lambda: done.extend(precedence.giving_way(range(5000)))).start()
        eventually(lambda: len(done), 5000)
