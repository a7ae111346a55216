// The panels that can show any metric: by day, by segment, or as a table.
// A panel is a function from the chosen scope and period to its legend, chart and notes.

const NAMED_SERIES = 6;

const nothing = (text = "Nothing logged for these days and filters.") => [el("p", { class: "nothing" }, text)];
const note = (text, tone = "") => text && el("p", { class: `note ${tone}` }, text);
const hasValues = ({ points }) => points.some(({ value }) => value !== null);
const gapNote = (figures, names, scope, period) =>
  note(names.some((name) => !figures.isFinished(name, scope, period)) && "Incomplete: logs are missing on some of these days.", "warn");
const totalsOnly = (scope) => note(unfollowed(scope, EVERYTHING), "warn");

// Series of one chart must be of the same scope, or they could not be compared.
function sharedScope(figures, names, scope) {
  return names.reduce((narrowed, name) => figures.narrow(name, narrowed), scope);
}

function overTime(draw, { title, metrics, palette }, figures, scope, period, band) {
  const followed = sharedScope(figures, metrics, scope);
  const shades = colors(palette);
  const series = metrics
    .map((name, at) => ({ label: figures.metrics.get(name).short_label, color: shades[at], points: figures.points(name, followed, period) }))
    .filter(hasValues);
  if (!series.length) return nothing();
  const { unit } = figures.metrics.get(metrics[0]);
  return [...draw(title, series, unit, band?.(followed)), note(unfollowed(scope, followed), "warn")];
}

// Lines with their dashes and shapes, and their legend.
function lines(title, series, unit, band) {
  if (series[0].points.length === 1) return oneDay(title, series, unit, band);
  const dashed = series.map((one, at) => ({ ...one, dash: DASHES[one.slot ?? at], shape: SHAPES[one.slot ?? at] }));
  return [legend(dashed), { title, spec: (width) => lineChart(dashed, unit, width, band) }];
}

// One day makes no line, so each series is a bar with its name and value.
function oneDay(title, series, unit, band = []) {
  const parts = band.map(({ label, points: [{ value }] }) => ({ label, value: formatValue(value, unit), raw: value }));
  const interval = parts.some(({ raw }) => raw !== null) ? ` · ${parts[0].value} to ${parts[1].value}` : "";
  const rows = series.map(({ label, color, points: [{ value, isPartial }] }) => {
    const figure = formatValue(value, unit);
    return { label, color, value, isPartial, figure, parts, text: figure + interval + (isPartial ? " · incomplete" : ""), about: isPartial ? "Incomplete" : "" };
  });
  return [{ title, spec: (width) => rankChart(rows, width, formatDay(series[0].points[0].time, true)) }];
}

// The busiest segments keep their colours in every chart and under any filter. The others take those that are free.
function withColors(segments) {
  const spare = [...Array(NAMED_SERIES).keys()].filter((slot) => !segments.some(({ at }) => at === slot));
  return segments.map((one) => {
    const slot = one.at < NAMED_SERIES ? one.at : spare.shift();
    return { ...one, slot, color: colors("series")[slot] };
  });
}

// A line for each segment. Of too many, those with the highest `size` are drawn, and none whose size is 0.
function topLines(title, segments, unit, ranking) {
  if (!segments.length) return nothing();
  const isCut = segments.length > NAMED_SERIES;
  const top = isCut ? segments.filter(({ size }) => size > 0).sort((a, b) => b.size - a.size).slice(0, NAMED_SERIES) : segments;
  if (!top.length) return nothing(`Each of the ${segments.length} is at 0 on these days.`);
  const cut = isCut && `Of ${segments.length}, this shows the ${top.length} with the ${ranking}.`;
  return [...lines(title, withColors(top.sort((a, b) => a.at - b.at)), unit), note(cut)];
}

function bars(title, series, unit) {
  return [legend(series, series.length > 1 && "From the bottom:"), { title, spec: (width) => barChart(series, unit, width) }];
}

// A scope for each segment of `by` that the filters leave, and the filters that the metric follows beside it.
function segmentScopes(figures, name, by, scope) {
  const within = (at) => figures.narrow(name, { ...scope, [by]: at }, by);
  const segments = figures.segments.get(by).map((label, at) => ({ label, at, scope: within(at) }));
  return { segments: segments.filter(({ at }) => (scope[by] ?? at) === at), followed: within(0) };
}

const isKeptBy = (figures, name, by) => figures.metrics.get(name).kept_by.includes(by);
const notSplit = (by) => nothing(`This cannot be broken down by ${by}.`);

function stacked(by, { title, metrics }, figures, scope, period) {
  const name = metrics.find((name) => isKeptBy(figures, name, by));
  if (!name) return notSplit(by);
  const { unit, label } = figures.metrics.get(name);
  const size = ({ points }) => sum(points.map(({ value }) => value ?? 0));
  const { segments, followed } = segmentScopes(figures, name, by, scope);
  const all = segments
    .map((one) => ({ ...one, points: figures.points(name, one.scope, period) }))
    .filter(hasValues)
    .sort((a, b) => size(b) - size(a));
  if (!all.length) return nothing();
  const series = withColors(all.slice(0, NAMED_SERIES));
  const rest = all.slice(NAMED_SERIES);
  if (rest.length) {
    const points = rest[0].points.map((point, at) => {
      const known = rest.map((one) => one.points[at].value).filter((value) => value !== null);
      return { ...point, value: known.length ? sum(known) : null };
    });
    series.push({ label: `${rest.length} more`, color: color("other"), points });
  }
  const standIn = name !== metrics[0] && `The whole bill is not known by ${by}, so this shows the ${label.toLowerCase()}.`;
  const hasIdleHours = by !== "deployment" && figures.rows(figures.provisioned, EVERYTHING, period).some(({ calls, hours_usd }) => hours_usd && !calls);
  const idle = hasIdleHours && "Provisioned hours on a day with no calls belong to their deployment, and to no other segment.";
  return [...bars(title, series, unit), note(idle), note(standIn, "warn"), note(unfollowed(scope, followed), "warn")];
}

const PANELS = {
  lines: (...given) => overTime(lines, ...given),
  bars: (...given) => overTime(bars, ...given),
  by_segment: (panel, ...given) => stacked(panel.by, panel, ...given),
  by_model: (...given) => stacked("model", ...given),

  segment_lines({ title, by, ranking, metrics: [name] }, figures, scope, period) {
    if (!isKeptBy(figures, name, by)) return notSplit(by);
    const { segments, followed } = segmentScopes(figures, name, by, scope);
    const series = segments
      .map((one) => ({ ...one, points: figures.points(name, one.scope, period) }))
      .filter(hasValues)
      .map((one) => ({ ...one, size: figures.total(name, one.scope, daysOf(period)).numerator ?? Math.max(...one.points.map(({ value }) => value)) }));
    return [...topLines(title, series, figures.metrics.get(name).unit, ranking), note(unfollowed(scope, followed), "warn")];
  },

  band(panel, figures, scope, period) {
    const [name, ...ends] = panel.metrics;
    const band = (followed) => ends.map((end, at) => ({ label: ["Interval from", "Interval to"][at], points: figures.points(end, followed, period) }));
    const followed = figures.narrow(name, scope);
    const lacking = figures.chosen(followed).find((by) => !ends.some((end) => isKeptBy(figures, end, by)));
    const chart = overTime(lines, { ...panel, metrics: [name] }, figures, scope, period, ends.length === 2 && !lacking ? band : undefined);
    return [...chart, note(lacking && `The interval is not kept by ${lacking}.`)];
  },

  table({ title, by, metrics }, figures, scope, chosen) {
    const period = figures.whole(chosen) ?? chosen;
    const split = metrics.filter((name) => isKeptBy(figures, name, by)).map((name) => ({ ...figures.metrics.get(name), ...segmentScopes(figures, name, by, scope) }));
    if (!split.length) return notSplit(by);
    // The columns must agree on the filters, so those that follow fewer than the first are left out.
    const lost = unfollowed(scope, split[0].followed);
    const columns = split.filter(({ followed }) => unfollowed(scope, followed) === lost);
    const tips = columns[0].segments
      .map(({ label }, at) => ({
        title: label,
        rows: columns.map(({ name, label, unit, segments }) => {
          const raw = figures.total(name, segments[at].scope, daysOf(period)).value;
          return { label, raw, value: formatValue(raw, unit) + (figures.isFinished(name, segments[at].scope, period) ? "" : "*") };
        }),
      }))
      .filter(({ rows }) => rows.some(({ raw }) => raw !== null))
      .sort((a, b) => b.rows[0].raw - a.rows[0].raw);
    if (!tips.length) return nothing();
    const marked = tips.map((tip) => ({ ...tip, text: tip.rows.some(({ value }) => value.endsWith("*")) ? "Incomplete" : "" }));
    const headings = [by[0].toUpperCase() + by.slice(1), ...columns.map((metric) => term(metric.label, definition(metric)))];
    return tipTable(title, headings, marked, note(marked.some(({ text }) => text) && "* Incomplete on some of these days.", "warn"), note(lost, "warn"));
  },
};
