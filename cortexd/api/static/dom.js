// Builds elements. A string is always a text node, so conversation can never become markup.

const SVG = new Set(["svg", "line", "circle", "text", "g", "title"]);

/** `h("p.muted", {title}, ...children)`. A false or missing child or attribute is left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const name = tag.replace("svg:", "");
  const isSvg = SVG.has(tag) || name !== tag;
  const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(key, value);
  }
  element.append(...rest.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const words = (name) => name.replaceAll("_", " ");
export const shorten = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
export const day = (date) => new Date(date).toLocaleDateString("en", { dateStyle: "medium" });
export const moment = (date) => new Date(date).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

export const address = (id) => `#/item?${new URLSearchParams({ id })}`;
export const link = (id, text) => h("a", { href: address(id), "data-key": `open ${id}` }, text);
export const badge = (text, tone = text) => text && h("span.badge", { "data-tone": tone }, words(text));
export const meta = (...parts) => h("p.meta", parts.filter(Boolean).map((part) => (part.nodeType ? part : h("span", part))));
export const empty = (...advice) => h("p.empty", advice);
export const code = (text) => h("code", text);

export function section(title, count, ...content) {
  return h("section", h("h2", title, count > 0 && h("span.count", number(count))), content);
}

/** The address of this view with some parameters changed. */
export function withParams(changes) {
  const [view, query] = location.hash.split("?");
  return `${view}?${new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(query)), ...changes })}`;
}

/** `page` has `offset`, `size`, `items` and `total`, which is null where only "there is more" is known. */
export function pager(name, { offset, size, items, total, more = offset + size < total }) {
  const step = (label, to, isThere) =>
    isThere && h("a.button", { href: withParams({ [name]: to }), "data-key": `${name} ${label}` }, label);
  const range = `${number(offset + 1)}–${number(offset + items.length)}${total ? ` of ${number(total)}` : ""}`;
  return (
    (offset > 0 || more) &&
    h(
      "nav.pager",
      { "aria-label": `Pages of ${name}` },
      step("Previous", Math.max(offset - size, 0), offset > 0),
      items.length > 0 && h("span", range),
      step("Next", offset + size, more),
    )
  );
}
