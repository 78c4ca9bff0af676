import { actions, ratings } from "./actions.js";
import { get } from "./api.js";
import { address, badge, day, empty, h, link, meta, moment, pager, section, shorten, words } from "./dom.js";

const DETAILS = { thread: "Where it stands", decision: "Why", fact: "Subject", rule: "Sort", commitment: "As it was said" };
const [WIDTH, HEIGHT, PICTURED] = [440, 250, 8];

export async function load({ id = "", recalls }) {
  const [item, recalled] = await Promise.all([get("/v1/why", { id }), get("data/recalls", { id, offset: recalls })]);
  return item.sources ? { item, recalled } : { failure: `${id} is no item or message.`, status: 404 };
}

export function render({ item, recalled }, params) {
  const isMessage = item.kind === "message";
  const facts = isMessage
    ? [item.detector && `like ${item.detector}`]
    : [item.who, day(item.created), item.due && `${item.kind === "commitment" ? "due" : "until"} ${day(`${item.due}T12:00`)}`, `found by ${item.detector}`];
  const left = [
    section(isMessage ? "In its conversation" : "Sources", 0, h("ul.plain", item.sources.map((one) => source(one, item.id)))),
    item.history.length > 0 && section("What happened to it", 0, h("ul.plain", item.history.map((one) => h("li", meta(moment(one.date), one.what))))),
  ];
  const right = [
    !isMessage && section("Neighbours", item.links.length, neighbours(item, Math.max(Number(params.neighbours) || 0, 0))),
    section(
      "What recall did with it",
      recalled.total,
      recalled.total ? h("ul.rows", recalled.items.map(recall)) : empty("It has not come up in the latest recalls."),
      pager("recalls", recalled),
    ),
  ];
  return [
    meta(badge(item.kind), item.id, badge(item.status), item.group && badge("group"), item.authority === "agent" && badge("the agent's word")),
    h("h1.said", isMessage ? `Message ${item.id}` : item.text),
    isMessage && h("blockquote", item.text),
    item.detail && h("p", h("strong", `${DETAILS[item.kind]}: `), item.detail),
    item.superseded_by && h("p", "Replaced by ", link(item.superseded_by, item.superseded_by), "."),
    meta(...facts),
    actions(item),
    h("div.columns", h("div", left), h("div", right)),
  ];
}

function source({ id, type, date, who, file, text }, own) {
  const name = id && id !== own ? link(id, id) : id || file || type;
  return h("li.source", meta(name, who, moment(date)), h("blockquote", text || "(The text is gone.)"));
}

function neighbours(item, offset) {
  if (!item.links.length) return empty("Nothing is linked to it yet.");
  const near = item.links.slice(offset, offset + PICTURED);
  const [x, y] = [WIDTH / 2, HEIGHT / 2];
  const spots = near.map((one, n) => {
    const angle = (2 * Math.PI * (n + 0.5)) / Math.max(near.length, 3) - Math.PI / 2;
    return { ...one, cx: x + 150 * Math.cos(angle), cy: y + 85 * Math.sin(angle) };
  });
  const edge = ({ cx, cy, strength, type }) => h("line", { x1: x, y1: y, x2: cx, y2: cy, "stroke-width": 3 * strength, "data-type": type });
  const dot = (id, cx, cy) => [h("circle", { cx, cy, r: 20 }), h("text", { x: cx, y: cy + 4 }, shorten(id, 6))];
  const node = ({ id, text, cx, cy }) =>
    h("svg:a", { href: address(id), tabindex: -1 }, h("title", text), dot(id, cx, cy), h("text.label", { x: cx, y: cy + (cy < y ? -26 : 34) }, shorten(text, 15)));
  return [
    h("svg.graph", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-hidden": "true" }, spots.map(edge), spots.map(node), h("g.own", dot(item.id, x, y))),
    h("ul.plain.links", near.map((one) => h("li", badge(one.type), " ", link(one.id, `${one.id}: ${shorten(one.text, 120)}`)))),
    pager("neighbours", { offset, size: PICTURED, items: near, total: item.links.length }),
  ];
}

function recall(one) {
  const told = `${one.was_given ? "Offered" : "Held back"} (${words(one.verdict)}): ${one.reason}`;
  return h("li", h("div.whole", told, meta(one.id, moment(one.date), one.policy)), ratings(one));
}
