// Builds elements. Strings always become text nodes, so users' text is never read as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Replace the children, unless that would change nothing but the reader's selection. */
export function fill(target, ...children) {
  const draft = element("div", "", ...children);
  if (draft.innerHTML !== target.innerHTML) target.replaceChildren(...draft.childNodes);
}

export function swatch(index) {
  const made = element("i", "swatch");
  made.style.setProperty("--colour", `var(${seriesColour(index)})`);
  return made;
}

export const seriesColour = (index) => `--series-${index % 8}`;

export function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}
