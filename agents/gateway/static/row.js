// One segment on the page. Users' text goes in as text, never as markup.

import { difference } from "./text.js";

export class Row {
  /** `segment` holds the source, the `first` and latest `suggestion`, the `text` and what is `confirmed`. */
  constructor(segment, index, languages) {
    Object.assign(this, { segment, index, languages, asked: 0, busy: false });
    this.element = document.querySelector("#row").content.firstElementChild.cloneNode(true);
    this.box = this.part("textarea");
    this.box.ariaLabel = `Translation of segment ${index + 1}`;
    this.box.setAttribute("aria-describedby", (this.part(".warnings").id = `warnings-${index}`));
    this.box.lang = languages.target.replace("_", "-");
    this.box.value = segment.text ?? "";
    this.part(".place").textContent = index + 1;
    this.part(".source").textContent = segment.source;
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  /** Whether a new suggestion would overwrite nothing of the translator's. */
  get untouched() {
    const { text, suggestion, confirmed } = this.segment;
    return !this.busy && confirmed === undefined && text === suggestion;
  }

  get learned() {
    return this.segment.confirmed !== undefined && this.segment.confirmed === this.segment.text;
  }

  suggest({ suggestion, match, warnings }) {
    this.segment.first ??= suggestion;
    Object.assign(this.segment, { suggestion, match, warnings, text: suggestion });
    if (this.box.value !== suggestion) this.box.value = suggestion;
    this.draw();
  }

  draw() {
    const { first, suggestion, match, confirmed, warnings = [], terms = [], pairs = [] } = this.segment;
    this.element.classList.toggle("learned", this.learned);
    this.part("button").textContent = this.busy ? "Learning…" : this.learned ? "✓ Learned" : "Confirm";
    this.part(".state span").textContent = match >= 50 ? `${match}% match` : "";

    // They are about the suggestion, and stay in view while the translator mends it.
    const shown = confirmed === undefined ? warnings : [];
    this.element.classList.toggle("warned", shown.length > 0);
    this.part(".warnings").hidden = !shown.length;
    this.part(".warnings").replaceChildren(...shown.map(({ message }) => element("li", message)));

    const changed = confirmed === undefined && first !== suggestion;
    const runs = changed ? difference(first, suggestion, this.languages.target) : [];
    this.part(".change").hidden = !changed;
    this.part(".change bdi").replaceChildren(...runs.map(([tag, text]) => element(tag, text)));

    const [newTerms, phrases] = [terms, pairs].map((list) => list.map((pair) => pair.join(" → ")));
    const items = [...new Set([...newTerms, ...phrases])].map((text) => element("li", text));
    for (const item of items.slice(0, newTerms.length)) Object.assign(item, { className: "term", title: "A term" });
    this.part(".pairs").hidden = !items.length;
    this.part(".pairs").replaceChildren(...items);
    this.fit();
  }

  fit() {
    if (!this.box.value) return; // Measuring every row of a long text would be slow.
    this.box.style.height = "auto";
    this.box.style.height = `${this.box.scrollHeight + 2}px`;
  }
}

export function element(tag, textContent) {
  return Object.assign(document.createElement(tag), { textContent });
}
