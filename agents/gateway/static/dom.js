// Making the page's elements. Users' text goes in as text, never as markup.

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, textContent, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent }, properties);
}

export function fromTemplate(selector) {
  return $(selector).content.firstElementChild.cloneNode(true);
}

/** Gives `node` these children, and hides it if there are none. */
export function fill(node, children) {
  node.replaceChildren(...children);
  node.hidden = !children.length;
}

/** Gives `node` this text, and hides it if there is none. A screen reader hears a text once. */
export function say(node, text = "") {
  if (node.textContent !== text) node.textContent = text;
  node.hidden = !text;
}

export const number = (value) => value.toLocaleString("en");
/** A time in seconds since the epoch, which may be unknown. */
export const when = (time) => (time ? new Date(time * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) : "");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
