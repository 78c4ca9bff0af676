import pytest
from playwright.sync_api import expect, sync_playwright

from tests.processes import cortexd, program

PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright holds the thread's event loop, which other tests need."""
    chromium = program("chromium", "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a link in a fresh browser. No script may fail, break the policy, or ask another origin for anything."""
    contexts, faults = [], []

    def opened(link, **options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(PATIENCE_MS)
        page, origin = context.new_page(), link.partition("/ui/")[0] + "/"
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
        page.goto(link)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def chat(tmp_path):
    (path := tmp_path / "chat.jsonl").touch()
    return path


@pytest.fixture
def daemon(daemons, chat):
    started = daemons.start("--watch", chat)
    yield started
    if started.process.poll() is None:
        started.stop()


@pytest.fixture
def link(daemon, workspace):
    return cortexd("ui", "--no-browser", "-w", workspace).stdout.strip()


@pytest.fixture
def page(visit, link):
    opened = visit(link)
    expect(opened.locator("#link")).to_have_text("live")
    return opened
