"""Who gets to see the page, and how it is served."""

import signal
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from cortexd.api.signin import DATA, FILES, SignIn
from cortexd.model import times
from tests.processes import COMMAND, cortexd, eventually
from tests.talk import append, script, text_of


@contextmanager
def running(*arguments):
    """Yields the link that a command prints."""
    with subprocess.Popen([*COMMAND, *map(str, arguments), "--no-browser"], stdout=subprocess.PIPE, text=True) as one:
        try:
            yield one.stdout.readline().strip()
        finally:
            one.send_signal(signal.SIGTERM)
            one.communicate()
    assert one.returncode == 0


def test_a_browser_without_the_link_gets_nothing(api, page, link, visit):
    api("/v1/events", {"content": "Back to the invoice export."})
    expect(page.locator(".card")).to_contain_text("nvoice export")
    root = link.partition("?")[0]
    assert "code" not in page.url
    for address in (root, link, f"{root}?code=guess", f"{root}app.js"):
        stranger = visit(address)
        assert stranger.inner_text("body").startswith("This page opens only by a link")
    for path in ("data/briefing", "data/items?kind=thread", "data/doctor", "../v1/threads", "../v1/changes"):
        assert stranger.request.get(root + path).status == 401
        # The cookie is seen by every port of the host, so it must not open any data.
        assert page.request.get(root + path).status == 401
    page.reload()
    expect(page.locator(".card")).to_have_count(1)


def test_a_browser_cannot_invite_another_and_a_new_token_signs_it_out(api, page, daemon, daemons, home):
    own = f"Bearer {page.evaluate('sessionStorage.token')}"
    assert api.token not in own
    api("/v1/threads", Authorization=own)
    api("/v1/ui", {}, status=401, Authorization=own)
    daemon.stop()
    (home / "token").unlink()
    daemons.start()
    expect(page.locator("main")).to_contain_text("Run cortexd ui for a new link")


def test_links_and_passes_run_out(monkeypatch):
    sign_in, start = SignIn("token"), times.now()
    code, given = sign_in.new_code(), sign_in.new_pass(DATA)
    assert sign_in.is_pass(given, DATA)
    assert not sign_in.is_pass(given, FILES)
    assert not sign_in.is_pass(f"9{given}", DATA)
    monkeypatch.setattr(times, "now", lambda: start + 11 * times.MINUTE)
    assert not sign_in.redeem(code)
    monkeypatch.setattr(times, "now", lambda: start + 8 * times.DAY)
    assert not sign_in.is_pass(given, DATA)


def test_the_policy_stops_markup_that_a_bug_would_let_in(page):
    assert "TrustedHTML" in page.evaluate("try { document.body.innerHTML = '<b>' } catch (error) { error.message }")


def test_it_recovers_when_the_daemon_restarts(page, daemon, daemons, chat):
    page.evaluate("window.isSamePage = true")
    daemon.kill()
    expect(page.locator("#link")).to_have_text("reconnecting")
    append(chat, "Back to the invoice export.")
    daemons.start("--watch", chat)
    expect(page.locator("#link")).to_have_text("live")
    expect(page.locator(".card")).to_contain_text("nvoice export")
    assert page.evaluate("window.isSamePage")


def test_without_a_daemon_the_command_serves_and_lets_one_start(cortex, workspace, visit, daemons, chat):
    cortex.ingest(script("Back to the invoice export."))
    with running("ui", "-w", workspace) as link:
        page = visit(link)
        page.get_by_label("Dismiss t1").click()
        eventually(lambda: "nvoice" in text_of(workspace / "BOOTSTRAP.md"), equals=False)
        daemons.start("--watch", chat)
        append(chat, "Now about the login timeout.")
        expect(page.locator(".card")).to_contain_text("ogin timeout")


def test_the_demo_fills_the_page(visit):
    with running("demo", "--ui") as link:
        expect(visit(link).locator(".card", has_text="Datenbankmigration")).to_contain_text("Freigabe")


@pytest.mark.usefixtures("daemon")
def test_an_agent_that_does_not_exist_is_named(workspace):
    assert "there is no agent 'nobody'" in cortexd("ui", "--agent", "nobody", "-w", workspace, code=1).stderr
