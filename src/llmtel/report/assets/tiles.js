// A figure with its change, its caveats and its definition.

// Smaller changes get no colour: they are rarely news.
const NOTABLE_CHANGE = 0.05;

const FORM_NOTES = {
  sum: "The total over the whole days shown.",
  ratio: "The sum of the days' numerators over the sum of their denominators.",
  peak: "The highest of the whole days shown.",
  daily: "It does not add up across days, so this is the last whole day that has one. `llmtel metrics` gives it for any period.",
};

const definition = (metric) => ({ title: metric.name, text: `${metric.description} ${FORM_NOTES[metric.form].replaceAll("`", "")}` });

// A note that names the chosen filters which do not apply to a figure; "" when they all do.
function unfollowed(scope, followed) {
  const lost = Object.keys(scope).filter((key) => scope[key] !== null && (followed[key] ?? null) === null);
  return lost.length ? `Not filtered by ${lost.join(" or ")}` : "";
}

function changeOf(figures, { unit, better }, { value, previous, earlier }) {
  if (value === null || previous === null) return null;
  const title = `Against ${figures.span(earlier)}`;
  if (value === previous) return el("p", { class: "change", title }, "No change");
  const isUp = value > previous;
  const isNotable = better !== "neither" && Math.abs(value - previous) >= NOTABLE_CHANGE * Math.abs(previous);
  const tone = !isNotable ? "plain" : isUp === (better === "higher") ? "good" : "bad";
  const change = el("b", { class: tone }, `${isUp ? "↑" : "↓"} ${formatChange(value, previous, unit)}`);
  return el("p", { class: "change", title }, change, ` from ${formatShort(previous, unit)}`, { good: ", better", bad: ", worse" }[tone]);
}

// A total that leaves out calls of unknown usage or price says so.
function shortfall(figures, { coverage }, scope, period) {
  if (!coverage || !figures.metrics.has(coverage)) return "";
  const followed = figures.narrow(coverage, scope);
  const { value } = figures.total(coverage, followed, daysOf(period));
  if (value === null || value === 1 || unfollowed(scope, followed)) return "";
  return el("p", { class: value < 0.95 ? "warn" : "" }, `Covers ${formatValue(value, "fraction")} of answers`);
}

function whyIncomplete(figures, scope, { period, value }) {
  if (figures.unnamed(scope).some((day) => period.from <= day && day <= period.to)) return "Incomplete: too small to be counted by itself in some months";
  if (figures.isPartial(period.to)) return value !== null && "Partial day";
  if (figures.isNearGap(period)) return "Incomplete: logs are missing";
  return value !== null && "The log is shorter than the window";
}

function sparkline(points, period) {
  const known = points.filter(({ value, isPartial }) => value !== null && !isPartial);
  if (known.length < 3) return null;
  const values = known.map(({ value }) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  // The height is at least a third of the level, so that noise does not look like a trend.
  const height = Math.max(high - low, Math.abs(high) / 3) || 1;
  const path = (run) =>
    run.map(({ day, value }, at) => `${run[at - 1]?.day === day - 1 ? "L" : "M"}${day} ${0.5 + ((high + low) / 2 - value) / height}h0`).join("");
  const box = { viewBox: `${known[0].day} 0 ${known.at(-1).day - known[0].day} 1`, preserveAspectRatio: "none" };
  const halves = [known.filter(({ day }) => day <= period.from), known.filter(({ day }) => day >= period.from)];
  return el("svg", { class: "spark", "aria-hidden": true, ...box }, ...halves.map((run) => el("path", { d: path(run) })));
}

// The days behind the tiles' trend lines, as a table.
function trendValues(title, figures, names, scope, period) {
  const series = names.map((name) => {
    const { label, unit } = figures.metrics.get(name);
    const followed = figures.narrow(name, scope);
    const lost = unfollowed(scope, followed);
    return { label: lost ? `${label} (${lost})` : label, unit, points: figures.points(name, followed, period) };
  });
  return valuesOf(title, () => dayTips(series).map(({ tip }) => JSON.parse(tip)));
}

// The one day that a percentile or a distinct count is of, and the day that it is set against.
function dayOf(figures, { period, earlier, previous }) {
  const year = figures.is_sparse ? ` ${new Date(figures.time(period.to)).getUTCFullYear()}` : "";
  return previous === null ? `On ${figures.span(period)}${year}` : `${figures.span(period)} against ${formatDay(figures.time(earlier.to))}`;
}

function tile(figures, name, scope, period, trail) {
  const metric = figures.metrics.get(name);
  const followed = figures.narrow(name, scope);
  const figure = figures.figure(name, followed, period);
  const isKnown = figure.value !== null;
  const note = (text, tone = "") => text && el("p", { class: tone }, text);
  const isCompared = isKnown && figure.previous !== null;
  const obstacle = isCompared && metric.unit === "usd" && whyNoSaving(figures, name, followed, figure.earlier, figure.period);
  return el("div", { class: "tile", "data-metric": name, "data-value": figure.value ?? "" },
    term(metric.label, definition(metric)),
    el("div", { class: isKnown ? "value" : "value unknown" }, formatShort(figure.value, metric.unit)),
    obstacle ? note(`Not compared: ${obstacle}`, "warn") : changeOf(figures, metric, figure),
    note(!isKnown && "Unknown"),
    note(isKnown && metric.form === "daily" && dayOf(figures, figure)),
    note(isKnown && metric.of && figure.denominator && `Of ${formatNumber(figure.denominator)} ${figure.denominator === 1 ? metric.of.replace(/s$/, "") : metric.of}`),
    note(figure.isPartial && whyIncomplete(figures, followed, figure), "warn"),
    isKnown && shortfall(figures, metric, followed, figure.period),
    note(unfollowed(scope, followed), "warn"),
    trail && sparkline(figures.points(name, followed, trail), period),
  );
}
