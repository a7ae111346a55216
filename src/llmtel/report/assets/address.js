// The filters, and the address that holds them: #section=cost&from=2026-03-02&to=2026-03-08&feature=chat&by=region
// It names segments, not their positions, so that it still works in the next day's report.

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];

class Filters {
  // `onChange` is called whenever the filters have changed, by the reader's hand or with the address.
  constructor(figures, form, onChange) {
    this.figures = figures;
    this.fields = form.elements;
    this.opening = this.fields.preset.value;
    for (const [name, segments] of figures.segments) {
      this.fields[name].append(...segments.map((segment, at) => new Option(segment, at)).sort((a, b) => a.text.localeCompare(b.text)));
    }
    for (const field of [this.fields.from, this.fields.to]) Object.assign(field, { min: this.iso(0), max: this.iso(figures.lastDay) });
    this.readAddress();
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("change", ({ target }) => {
      if (target === this.fields.preset) this.applyPreset();
      if (target.type === "date") this.fields.preset.value = "";
      this.unknown = [];
      this.writeAddress("pushState");
      onChange(false);
    });
    addEventListener("hashchange", () => {
      this.readAddress();
      onChange(true);
    });
    // A link that names only a section keeps the filters.
    addEventListener("click", (event) => {
      const section = event.target.closest("a[href^='#']:not([href*='='])")?.hash.slice(1);
      if (!section) return;
      event.preventDefault();
      this.section = section;
      this.writeAddress("pushState");
      this.scroll();
    });
    addEventListener("scrollend", () => this.followScrolling());
  }

  iso(day) {
    return isoDay(this.figures.time(day));
  }

  address(section) {
    const { scope, period, figures } = this;
    const named = figures.chosen(scope).map((name) => [name, figures.segments.get(name)[scope[name]]]);
    const by = this.fields.by.selectedIndex > 0 ? [["by", this.by]] : [];
    return "#" + new URLSearchParams([...(section ? [["section", section]] : []), ["from", this.iso(period.from)], ["to", this.iso(period.to)], ...named, ...by]);
  }

  writeAddress(method) {
    history[method](null, "", this.address(this.section));
    this.shownHash = location.hash;
  }

  readAddress() {
    this.shownHash = location.hash;
    const text = location.hash.slice(1);
    const given = new URLSearchParams(text.includes("=") || !text ? text : `section=${text}`);
    const { fields, figures } = this;
    this.section = given.get("section");
    fields.preset.value = this.opening;
    this.applyPreset();
    const opening = [fields.from.value, fields.to.value].join();
    for (const end of ["from", "to"]) fields[end].value = given.get(end) ?? fields[end].value;
    if ([fields.from.value, fields.to.value].join() !== opening) fields.preset.value = "";
    fields.by.selectedIndex = Math.max(0, figures.breakdowns.indexOf(given.get("by")));
    const position = (name) => figures.segments.get(name)?.indexOf(given.get(name)) ?? -1;
    for (const name of figures.segments.keys()) fields[name].value = position(name) < 0 ? "" : position(name);
    const isFilter = (name) => !["section", "from", "to", "by"].includes(name);
    this.unknown = [...given].filter(([name]) => isFilter(name) && position(name) < 0).map(([name, value]) => `${name} ${value}`);
  }

  // Moves the keyboard's focus too, so that Tab goes on from there.
  scroll() {
    const target = document.getElementById(this.section);
    if (!target) return;
    document.documentElement.style.scrollPaddingTop = getComputedStyle($(".toolbar")).position === "sticky" ? `${$(".toolbar").offsetHeight + 12}px` : "";
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  }

  followScrolling() {
    // A link or Back changes the address a moment before `hashchange` says so. That address must not be overwritten.
    if (document.body.dataset.state !== "drawn" || location.hash !== this.shownHash) return;
    const named = document.getElementById(this.section)?.getBoundingClientRect();
    if (named && named.top < innerHeight && named.bottom > innerHeight / 3) return;
    this.section = $$("#sections > section").findLast((section) => section.getBoundingClientRect().top < innerHeight / 3)?.id;
    if (this.section || location.hash) this.writeAddress("replaceState");
  }

  // Selects the preset's number of whole days, and also the last day if that is partial.
  applyPreset() {
    const { lastDay } = this.figures;
    const days = Number(this.fields.preset.value);
    this.fields.from.value = this.iso(Math.max(0, lastDay - days + (this.figures.isPartial(lastDay) ? 0 : 1)));
    this.fields.to.value = this.iso(lastDay);
  }

  get by() {
    return this.fields.by.value;
  }

  get scope() {
    const chosen = [...this.figures.segments.keys()].filter((name) => this.fields[name].value !== "");
    return { ...EVERYTHING, ...Object.fromEntries(chosen.map((name) => [name, Number(this.fields[name].value)])) };
  }

  get period() {
    const { lastDay } = this.figures;
    const day = (field, blank) =>
      field.value ? Math.min(lastDay, Math.max(0, Math.round((Date.parse(field.value) - this.figures.time(0)) / DAY_MS))) : blank;
    const ends = [day(this.fields.from, 0), day(this.fields.to, lastDay)];
    return { from: Math.min(...ends), to: Math.max(...ends) };
  }
}
