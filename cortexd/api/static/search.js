import { get } from "./api.js";
import { badge, day, empty, h, link, meta, pager, shorten, withParams } from "./dom.js";

const KINDS = ["", "thread", "decision", "fact", "rule", "commitment", "wait", "message", "note"];
const [SIZE, MOST] = [20, 1000];

export async function load({ q = "", kind, hits }) {
  const offset = Math.min(Math.max(Number(hits) || 0, 0), MOST - SIZE);
  const found = q.trim() ? await get("/v1/search", { q, kind, limit: Math.min(offset + SIZE + 1, MOST) }) : [];
  return { offset, size: SIZE, items: found.slice(offset, offset + SIZE), more: found.length > offset + SIZE };
}

export function render(page, { q = "", kind = "" }) {
  const submit = (event) => {
    event.preventDefault();
    location.hash = withParams({ ...Object.fromEntries(new FormData(event.currentTarget)), hits: 0 });
  };
  const option = (value) => h("option", { value, selected: value === kind }, value ? `${value}s` : "everything");
  const advice = q.trim()
    ? `Nothing was found. Try fewer words${kind ? ", or search everything" : ""}.`
    : "Search what was noted and said, in English or German. A name or a date, such as “last week”, helps.";
  return [
    h("h1", "Search"),
    h(
      "form.search",
      { role: "search", onsubmit: submit },
      h("input", { type: "search", name: "q", value: q, "aria-label": "Words", "data-key": "words" }),
      h("select", { name: "kind", "aria-label": "Kind", "data-key": "kind", onchange: (e) => e.target.form.requestSubmit() }, KINDS.map(option)),
      h("button.primary", { "data-key": "search" }, "Search"),
    ),
    page.items.length ? h("ul.rows", page.items.map(hit)) : empty(advice),
    pager("hits", page),
  ];
}

function hit({ id, kind, text, who, date, status }) {
  const told = shorten(text, 300);
  // A note's id is its file.
  return h("li", h("div", kind === "note" ? told : link(id, told), meta(badge(kind), id, who, day(date), status !== "open" && badge(status))));
}
