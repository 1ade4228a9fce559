// The page's own copy of a run. It answers as `/state` does, while paused or once the server has gone.

export const isSame = (row, other) => row.name === other.name && row.profile === other.profile;

export class RunCopy {
  constructor(body) {
    Object.assign(this, body);
  }

  /** The copy is a moment newer than what the reader paused on, so take that in its place. */
  rewindTo({ run, table, translator }) {
    this.run = run;
    for (const shown of translator ? [...table.rows, translator] : []) {
      const copied = this.translators.find((each) => isSame(each, shown));
      if (copied) Object.assign(copied, curvesUpTo(copied, shown), shown);
    }
    return this;
  }

  find({ translator: name, profile }) {
    return this.translators.find((each) => isSame(each, { name, profile }));
  }

  state(view) {
    const table = this.table(view);
    const chosen = this.find(view) ?? table.rows[0];
    const last = Math.min(view.segment ?? Infinity, chosen?.segments);
    const isListed = ({ point }) => point <= last && point > last - this.listed_segments;
    return { run: this.run, table, translator: chosen && { ...chosen, latest: chosen.latest.filter(isListed) } };
  }

  table({ search, sort, descending, page }) {
    const matches = (each) => `${each.name} ${each.profile} ${each.kind}`.toLowerCase().includes(search.toLowerCase());
    const by = (key, a, b) => (a[key] > b[key]) - (a[key] < b[key]);
    const found = this.translators
      .filter(matches)
      .sort((a, b) => by(sort, a, b) * (descending ? -1 : 1) || by("profile", a, b) || by("name", a, b));
    const size = this.page_size;
    page = Math.max(0, Math.min(page, Math.ceil(found.length / size) - 1));
    const losing = found.filter((each) => each.clean_difference < 0).length;
    return { count: found.length, losing, page, page_size: size, rows: found.slice(page * size, (page + 1) * size) };
  }
}

/** A translator's curves, cut where an earlier row of theirs ends. */
function curvesUpTo({ curve: [counts, values], clean_curve: clean }, row) {
  const cut = (list, end) => [...list.filter((_, index) => counts[index] < row.segments), end];
  return {
    curve: [cut(counts, row.segments), cut(values, row.difference)],
    clean_curve: cut(clean, row.clean_difference),
  };
}
