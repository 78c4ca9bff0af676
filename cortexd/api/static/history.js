import { get } from "./api.js";
import { address, badge, day, empty, h, link, meta, moment, pager } from "./dom.js";

const TICKS = 4;
const [MINUTE, DAY] = [60e3, 864e5];

export const load = (params) => get("data/history", { offset: params.threads });

export function render(page) {
  const lanes = [...page.items, ...(page.loose.length ? [{ text: "Outside any thread", decisions: page.loose }] : [])];
  if (!lanes.length) return [h("h1", "History"), empty("No threads or decisions yet. They appear here as you work with your agent.")];
  const dates = lanes.flatMap((lane) => [lane.created, lane.updated, ...lane.decisions.map((one) => one.created)]);
  const times = dates.filter(Boolean).map(Date.parse);
  const start = Math.min(...times);
  const span = Math.max(Math.max(...times) - start, 1);
  const share = (date) => ((new Date(date) - start) / span) * 100;
  const style = span > 4 * DAY ? { month: "short", day: "numeric" } : { weekday: "short", hour: "numeric", minute: "2-digit" };
  const label = new Intl.DateTimeFormat("en", span < 5 * MINUTE ? { timeStyle: "medium" } : style);
  const ticks = Array.from({ length: TICKS + 1 }, (_, n) => h("span", label.format(start + (span * n) / TICKS)));
  return [
    h("h1", "History"),
    meta([...new Set([day(start), day(start + span)])].join(" to "), "A bar is a thread, in the colour of its mood, and hollow once it is closed.", "◆ is a decision."),
    h("div.timeline", h("div.axis", { "aria-hidden": "true" }, ticks), h("ul.plain", lanes.map((lane) => draw(lane, share)))),
    pager("threads", page),
  ];
}

function draw(lane, share) {
  const bar =
    lane.id &&
    h("span.bar", {
      "data-tone": lane.mood,
      "data-status": lane.status,
      title: `${moment(lane.created)} to ${moment(lane.updated)}`,
      style: { left: `${share(lane.created)}%`, width: `${share(lane.updated) - share(lane.created)}%` },
    });
  // The list below gives the same links to a keyboard and a screen reader.
  const mark = (one) =>
    h("a.mark", { href: address(one.id), title: one.text, tabindex: -1, "data-status": one.status, style: { left: `${share(one.created)}%` } });
  return h(
    "li.lane",
    h("div", lane.id ? link(lane.id, lane.text) : lane.text, lane.id && meta(lane.id, lane.status, lane.mood !== "neutral" && badge(lane.mood))),
    h("div", h("div.track", { "aria-hidden": "true" }, bar, lane.decisions.map(mark)), h("ul.decisions", lane.decisions.map(decision))),
  );
}

function decision({ id, text, superseded_by: heir, replacement }) {
  return heir ? h("li", h("s", link(id, text)), " replaced by ", link(heir, replacement ?? heir)) : h("li", link(id, text));
}
