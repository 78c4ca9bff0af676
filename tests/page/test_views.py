"""What the page shows, in Chromium, against the real daemon."""

import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.processes import cortexd
from tests.talk import append, script, text_of

MARKUP = '<img src=x onerror="window.ran=1"><b>bold</b>'
VIEWS = ("Now", "History", "Search", "Health")


def go(page, view):
    page.get_by_role("link", name=view, exact=True).click()
    expect(page.locator("h1")).to_have_text(view)


def test_a_new_message_appears_without_a_reload(page, chat, workspace):
    # With the clock's own refresh out of the way, only the stream can bring it.
    page.add_init_script("window.setInterval = () => {}")
    page.reload()
    expect(page.locator("main")).to_contain_text("cortexd install connects your agent")
    page.evaluate("window.isSamePage = true")
    append(chat, "Back to the invoice export.", "We're waiting for the approval from Jonas.", "From now on use UTC.")
    expect(page.locator(".card")).to_contain_text(re.compile("nvoice export.*Waiting: .*Jonas"))
    expect(page.locator("section", has_text="Rules").first).to_contain_text("UTC")
    briefing = page.locator(".briefing pre")
    expect(briefing).to_contain_text("UTC")
    assert page.evaluate("window.isSamePage")

    def undated(text):
        return [line for line in text.strip().splitlines() if "Generated" not in line]

    assert undated(briefing.text_content()) == undated(text_of(workspace / "BOOTSTRAP.md"))
    expect(page.locator(".briefing .meta")).to_contain_text(f"{len(briefing.text_content()):,} of ")


def test_markup_in_a_message_shows_as_text(api, page):
    api(
        "/v1/events", script("Back to the banner.", f"We decided to use {MARKUP} for the banner.", sender="<i>mara</i>")
    )
    api("/v1/edit", {"id": "t1", "text": f"Banner {MARKUP}"})
    for view in ("now", "history", "search?q=banner", "item?id=d1", "item?id=m2", "item?id=t1"):
        page.goto(f"{page.url.partition('#')[0]}#/{view}")
        page.reload()
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img, main b, main i").count() == 0
        assert page.evaluate("window.ran") is None


def test_overdue_commitments_are_marked(api, page):
    api("/v1/events", script("I'll send the report by Friday."))
    expect(page.locator(".rows li", has_text="report")).to_contain_text(re.compile("due Mar 6, 2026.*overdue"))


def test_a_replaced_decision_leads_to_its_replacement_and_its_sources(api, page):
    first, second = (
        "We decided to use Postgres for billing.",
        "We decided to use MySQL for billing instead of Postgres.",
    )
    api("/v1/events", script("Back to the billing database.", first, "This is so frustrating!", second))
    api("/v1/recall", {"prompt": "add a table to the billing database"})
    go(page, "History")
    expect(page.locator(".bar")).to_have_attribute("data-tone", "frustrated")
    page.locator(".decisions li", has_text="replaced by").get_by_role("link", name="MySQL").click()
    expect(page.locator("h1")).to_contain_text("MySQL")
    expect(page.locator(".source").first).to_contain_text(second)
    expect(page.locator("section", has_text="What recall did")).to_contain_text("Offered")
    page.locator(".graph a", has_text="d1").click()
    expect(page.locator("main")).to_contain_text("Replaced by d2")


def test_health_tells_of_sources_the_llm_the_policy_and_the_doctor(api, page, chat):
    append(chat, "I'll send the report by Friday.")
    expect(page.get_by_label("Edit c1")).to_be_visible()
    api("/v1/edit", {"id": "c1", "due": str(datetime.now(UTC).date() - timedelta(days=2))})
    expect(page.locator("main")).to_contain_text("overdue")
    go(page, "Health")
    for title, says in (
        ("Sources", "chat.jsonl"),
        ("LLM", "Off."),
        ("Recall policy", "heuristic"),
        ("Doctor", "Fix: "),
    ):
        expect(page.locator("section", has=page.get_by_role("heading", name=title, exact=True))).to_contain_text(says)


def test_each_agent_has_a_page_of_its_own(api, page):
    api("/v1/events", {"content": "Back to the invoice export."})
    api("/v1/events?agent=ops", {"content": "Back to the backup rotation."})
    expect(page.locator(".card")).to_contain_text("nvoice export")
    page.get_by_label("Agent").select_option("ops")
    expect(page.locator(".card")).to_contain_text("ackup rotation")
    page.get_by_label("Close t1").click()
    expect(page.locator(".card")).to_have_count(0)
    assert [thread["status"] for thread in api("/v1/threads")] == ["open"]
    expect(undo := page.get_by_role("button", name="Undo")).to_be_visible()
    page.get_by_label("Agent").select_option("main")
    assert undo.count() == 0


def test_long_lists_are_paged_and_nothing_is_left_out(api, page):
    names = [f"{a}{b}" for a in ("red", "tan", "sky", "ash", "elm") for b in ("wood", "fish", "lark", "moss", "kite")]
    for name in names:
        api("/v1/remember", {"kind": "thread", "text": f"Project {name}"})
    for view, entry, sizes in (("Now", ".card h3", [12, 12, 1]), ("History", ".lane a", [20, 5])):
        go(page, view)
        seen = []
        for size in sizes:
            if seen:
                page.get_by_role("link", name="Next").click()
            expect(page.locator(".pager")).to_contain_text(f"{len(seen) + 1}\N{EN DASH}{len(seen) + size} of 25")
            seen += page.locator(entry).all_inner_texts()
        assert sorted(seen) == sorted(f"Project {name}" for name in names)
        expect(page.get_by_role("link", name="Next")).to_have_count(0)


def test_empty_views_say_what_to_do_and_hold_no_stray_values(page):
    for view in VIEWS:
        go(page, view)
        expect(page.locator(".empty").first).to_be_visible()
        assert not re.search(r"\b(false|null|undefined|NaN)\b", page.inner_text("main"))


def test_it_works_by_keyboard_and_keeps_what_is_being_typed(api, page):
    api("/v1/events", {"content": "Back to the invoice export."})
    go(page, "Search")
    page.keyboard.type("invoice\n")
    expect(page.locator(".rows li")).to_have_count(2)
    page.keyboard.type(" exp")
    api("/v1/events", {"content": "The invoice is blue."})
    expect(page.locator(".rows")).to_contain_text("blue")
    page.keyboard.type("ort")
    expect(page.get_by_label("Words")).to_have_value("invoice export")
    for goal, then in (("open t1", page.get_by_label("Close t1")), ("Close t1", page.get_by_label("Reopen t1"))):
        for _ in range(12):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.dataset.key") == goal:
                break
        page.keyboard.press("Enter")
        expect(then).to_be_visible()


def test_it_fits_a_phone_and_follows_the_dark_setting(api, link, visit):
    api(
        "/v1/events", script("Back to the invoice export.", f"We decided to use https://example.com/{'long' * 40} now.")
    )
    page = visit(link, viewport={"width": 360, "height": 700}, color_scheme="dark")
    for view in VIEWS:
        go(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    brightness = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/))"
    dark = page.evaluate(brightness)
    page.emulate_media(color_scheme="light")
    assert dark < 64 < 192 < page.evaluate(brightness)


def test_health_counts_the_calls_to_a_model(model, daemons, chat, workspace, visit, monkeypatch):
    monkeypatch.setenv("CORTEXD_LLM__ENABLED", "true")
    monkeypatch.setenv("CORTEXD_LLM__BATCH_SIZE", "1")
    daemons.start("--watch", chat)
    page = visit(cortexd("ui", "--no-browser", "-w", workspace).stdout.strip())
    go(page, "Health")
    calls = page.get_by_role("row", name="calls").locator("td").last
    expect(calls).to_have_text("0")
    append(chat, "We decided to use Postgres for billing.", {"role": "assistant", "content": "I will set it up."})
    expect(calls).not_to_have_text("0")


def test_the_briefing_of_a_host_is_the_one_it_gets(api, page):
    api("/v1/events", {"content": "Back to the invoice export."})
    page.get_by_label("As given to").select_option("Claude Code")
    given = api("/v1/briefing?host=claude-code")["text"]
    expect(page.locator(".briefing pre")).to_have_text(given)
    expect(page.locator(".briefing .meta")).to_contain_text(f"{len(given)} of ")
