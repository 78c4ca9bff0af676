import { actions } from "./actions.js";
import { get } from "./api.js";
import { badge, code, counted, day, empty, h, link, meta, moment, number, pager, section, withParams, words } from "./dom.js";

const READERS = { file: "BOOTSTRAP.md", "claude-code": "Claude Code", codex: "Codex", openclaw: "OpenClaw" };

export async function load(params) {
  const list = (kind) => get("data/items", { kind, offset: params[`${kind}s`] });
  const [threads, commitments, rules, held, briefing] = await Promise.all([
    ...["thread", "commitment", "rule"].map(list),
    get("data/quarantine", { offset: params.quarantine }),
    get("data/briefing", { reader: params.reader }),
  ]);
  return { threads, commitments, rules, held, briefing };
}

export function render({ threads, commitments, rules, held, briefing }) {
  const listed = (name, page, draw, ...advice) => [
    page.total ? h(name === "threads" ? "ul.cards" : "ul.rows", page.items.map(draw)) : empty(advice),
    pager(name, page),
  ];
  const left = [
    held.total > 0 && section("In quarantine", held.total, listed("quarantine", held, quarantined)),
    section("Open threads", threads.total, listed("threads", threads, card, "Nothing is open. A thread starts when you ask your agent for a piece of work.")),
    section("Commitments", commitments.total, listed("commitments", commitments, commitment, "Nothing is promised. “I'll send it by Friday” would show here.")),
    section("Rules", rules.total, listed("rules", rules, rule, "No standing rules. Tell your agent “From now on, …” to set one.")),
  ];
  const { messages, last_event: last } = briefing;
  return [
    h("h1", "Now"),
    messages
      ? meta(counted(messages, "message"), `the last on ${moment(last)}`)
      : empty("Nothing has been heard yet. ", code("cortexd install"), " connects your agent, and ", code("cortexd replay FILE"), " reads a transcript."),
    h("div.columns", h("div", left), briefingPanel(briefing)),
  ];
}

function card(thread) {
  const wait = (one) => h("li.wait", h("span", h("strong", "Waiting: "), link(one.id, one.text)), actions(one, "Close"));
  return h(
    "li.card",
    h("h3", link(thread.id, thread.text)),
    meta(
      thread.id,
      day(thread.updated),
      thread.priority !== "medium" && badge(thread.priority),
      thread.mood !== "neutral" && badge(thread.mood),
      thread.is_dormant && badge("dormant"),
      thread.group && badge("group"),
    ),
    thread.summary && h("p", thread.summary),
    thread.waits.length > 0 && h("ul.plain", thread.waits.map(wait)),
    actions(thread, "Close", "Edit", "Merge", "Dismiss"),
  );
}

const row = (item, facts, ...offered) => h("li", h("div", link(item.id, item.text), meta(item.id, ...facts)), actions(item, ...offered));

function commitment(item) {
  const due = item.due ? `due ${day(`${item.due}T12:00`)}` : `promised on ${day(item.created)}`;
  return row(item, [item.who, due, item.is_overdue && badge("overdue")], "Close", "Edit", "Dismiss");
}

const until = (item) => item.due && `until ${day(`${item.due}T12:00`)}`;
const rule = (item) => row(item, [item.detail, day(item.created), until(item)], "Edit", "Promote", "Dismiss");

function quarantined(one) {
  const told = one.source === "speaker" ? "Said off the record" : `From the ${one.source}, like ${words(one.pattern)}`;
  return h("li", h("div", link(one.id, told), meta(one.id, moment(one.timestamp), "open it to read and decide")));
}

function briefingPanel({ reader, text, size, budget }) {
  const option = ([value, label]) => h("option", { value, selected: value === reader }, label);
  const choose = (event) => (location.hash = withParams({ reader: event.target.value }));
  return h(
    "section.briefing",
    h("h2", "The briefing", h("select", { "aria-label": "As given to", "data-key": "reader", onchange: choose }, Object.entries(READERS).map(option))),
    h("meter", { value: size, max: budget, "aria-label": "Size against the budget" }),
    meta(`${number(size)} of ${number(budget)} characters`),
    text ? h("pre", { tabindex: 0, "data-key": "briefing" }, text) : empty("There is nothing to tell yet, so this host is given nothing."),
  );
}
