// What is on view. It is kept in the address, so that a reload or a link shows the same thing.

const DEFAULTS = {
  run: null, // Until the server has named one.
  sort: "clean_difference",
  descending: false,
  search: "",
  page: 0,
  profile: null,
  translator: null,
  segment: null, // The latest.
};
const SORTS = [...document.querySelectorAll("[data-sort]")].map((heading) => heading.dataset.sort);

export const view = {};

export const parameters = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value != null));

export function readAddress(url) {
  const saved = Object.fromEntries(new URLSearchParams(new URL(url).hash.slice(1)));
  const count = (text) => (/^\d{1,9}$/.test(text) ? Number(text) : 0);
  for (const name in DEFAULTS) view[name] = saved[name] ?? DEFAULTS[name];
  Object.assign(view, {
    sort: SORTS.includes(saved.sort) ? saved.sort : DEFAULTS.sort,
    descending: saved.descending === "true",
    page: count(saved.page),
    segment: count(saved.segment) || null,
  });
}

export function writeAddress(changes) {
  Object.assign(view, changes);
  const changed = Object.entries(view).filter(([name, value]) => value !== DEFAULTS[name]);
  const hash = `#${parameters(Object.fromEntries(changed))}`;
  if (hash !== location.hash) history.replaceState(null, "", hash);
}
