// The panels that are made for one section each, such as the funnel. Those of the agents section are in tools.js.

const PLACES = ["deployment", "region", "provider"];

// Under a filter there is no full triangle, so the columns are the days on which retention is a metric.
function filteredCohorts(figures, names, scope, period) {
  return daysOf(period).flatMap((day) =>
    names.flatMap((name) => {
      const [retained, users] = figures.cell(name, scope, day) ?? [];
      const is_in_gap = !figures.isFinished(name, scope, { from: day, to: day });
      return users ? [{ grain: "day", day, age: Number(name.match(/\d+/)), users, retained, is_in_gap }] : [];
    }),
  );
}

// The further dimensions' filters apply to none of the tables that are kept by feature and model.
const pairOf = ({ feature, model }) => ({ feature, model });

Object.assign(PANELS, {
  components({ title, metrics: [name] }, figures, scope, period) {
    const series = figures.components
      .map((label, at) => ({ label, color: colors("series")[at], points: figures.points(name, { feature: `c${at}`, model: null }, period) }))
      .filter(hasValues);
    return series.length ? [...lines(title, series, "ms"), totalsOnly(scope)] : nothing();
  },

  drivers({ title }, figures, filtered, chosen) {
    const scope = pairOf(filtered);
    const isComparable = (span) => span && !figures.is_sparse && figures.before(span) && isCostWhole(figures, scope, span, figures.before(span));
    const period = [figures.whole(chosen), figures.lastWeek(chosen)].find(isComparable);
    const found = period && costDrivers(figures, scope, figures.before(period), period);
    if (!found) return nothing("This needs whole days with a known spend, and the same weekdays before them, with no logs missing.");
    // Effects are rounded to the cent, unless the whole cost is under a dollar.
    const step = Math.max(found.before, found.now) >= 1 ? 0.01 : 10 ** Math.floor(Math.log10(found.before + found.now || 1) - 3);
    const round = (effect) => Math.round(effect / step) * step || 0;
    const dollars = (effect) => formatDifference(round(effect), "usd");
    const rows = found.drivers.map(({ label, effect, parts }) => ({
      label, value: round(effect), text: dollars(effect), color: color(effect > 0 ? "bad" : "good"),
      parts: parts.slice(0, 6).map(({ name, effect }) => ({ label: name, value: dollars(effect), raw: round(effect) })),
    }));
    const [before, now] = [found.before, found.now].map((cost) => formatValue(cost, "usd"));
    const summary = `From ${before} (${figures.span(figures.before(period))}) to ${now} (${figures.span(period)})`;
    return [el("div", { class: "legend" }, summary), { title, spec: (width) => rankChart(rows, width) }, note(found.caveat, "warn"), note(unfollowed(filtered, scope), "warn")];
  },

  hours({ title }, figures, scope, chosen) {
    const period = { from: Math.max(chosen.from, figures.hours_from), to: chosen.to };
    const cells = new Map();
    const place = figures.chosen(scope).find((name) => PLACES.includes(name));
    const followed = place ? { ...EVERYTHING, [place]: scope[place] } : pairOf(scope);
    const isInView = ({ key, day }) => key === figures.key(followed) && period.from <= day && day <= period.to;
    for (const { day, hour, calls, responses_429 } of place ? figures.place_hours.filter(isInView) : figures.rows(figures.hours, scope, period)) {
      const cell = cells.get(day * 24 + hour) ?? { time: figures.time(day), hour, calls: 0, value: 0 };
      cells.set(day * 24 + hour, { ...cell, calls: cell.calls + calls, value: cell.value + responses_429 });
    }
    const cut = period.from > chosen.from ? `Hours are kept in the report from ${formatDay(figures.time(period.from))} on.` : "";
    if (!cells.size) return nothing(cut || undefined);
    const values = [...cells].sort(([a], [b]) => a - b).map(([, cell]) => {
      const rows = [["429s", cell.value], ["Calls", cell.calls]].map(([label, raw]) => ({ label, value: formatNumber(raw), raw }));
      const hour = `${String(cell.hour).padStart(2, "0")}:00`;
      return { ...cell, tip: JSON.stringify({ title: `${formatDay(cell.time, true)}, ${hour}`, key: `${isoDay(cell.time)} ${hour}`, rows }) };
    });
    const most = Math.max(...values.map(({ value }) => value));
    const key = [{ label: "None", color: color("grid") }, most > 1 && { label: "1", color: shade("heat", 0) }, most && { label: `${formatNumber(most)} in an hour`, color: shade("heat", 1) }];
    const chart = { title, spec: (width) => hourChart(values, figures.time(period.from), figures.time(period.to), width) };
    return [legend(key.filter((entry) => entry)), chart, note(cut), note(unfollowed(scope, followed), "warn")];
  },

  categories({ title }, figures, scope, chosen) {
    const counts = new Map();
    const found = figures.rows(figures.verdicts, scope, figures.whole(chosen) ?? chosen);
    // A row with no side counts the calls that the filter skipped.
    const unchecked = sum(found.filter(({ side }) => !side).map(({ flagged }) => flagged));
    for (const { category, side, filtered, flagged } of found.filter(({ side }) => side)) {
      const label = `${category.replaceAll("_", " ")} (${side})`;
      const before = counts.get(label) ?? { label, value: 0, flagged: 0, color: colors("series")[side === "prompt" ? 0 : 1] };
      counts.set(label, { ...before, value: before.value + filtered, flagged: before.flagged + flagged });
    }
    const rows = [...counts.values()]
      .sort((a, b) => b.value - a.value || b.flagged - a.flagged)
      .slice(0, 14)
      .map((row) => ({
        ...row,
        figure: formatNumber(row.value),
        text: `${formatNumber(row.value)} blocked` + (row.flagged ? `, ${formatNumber(row.flagged)} flagged` : ""),
        parts: [{ label: "Flagged", value: formatNumber(row.flagged), raw: row.flagged }],
      }));
    const chart = rows.length ? [{ title, spec: (width) => rankChart(rows, width, "Blocked") }] : nothing("No verdicts were logged for these days and filters.");
    const cut = counts.size > rows.length && `${counts.size - rows.length} rarer ones are not shown.`;
    return [...chart, note(cut), note(unchecked && `The filter did not run on ${plural(unchecked, "call")}.`, "warn"), note(unfollowed(scope, pairOf(scope)), "warn")];
  },

  toxic_kinds({ title, metrics: [name] }, figures, scope, chosen) {
    const followed = figures.narrow(name, pairOf(scope));
    const counts = new Map();
    for (const { feature, model, category, responses } of figures.rows(figures.toxic_kinds, followed, figures.whole(chosen) ?? chosen)) {
      if (feature === followed.feature && model === followed.model) counts.set(category, (counts.get(category) ?? 0) + responses);
    }
    const rows = [...counts].map(([label, value]) => ({ label, value, text: formatNumber(value), color: colors("series")[0] }));
    rows.sort((a, b) => b.value - a.value);
    const chart = rows.length ? [{ title, spec: (width) => rankChart(rows, width) }] : nothing("None was found for these days and filters.");
    return [...chart, note(unfollowed(scope, followed), "warn")];
  },

  funnel({ title }, figures, scope, chosen) {
    const followed = figures.narrow("opportunities", scope);
    const total = (name) => figures.total(name, followed, daysOf(figures.whole(chosen) ?? chosen));
    const rows = figures.stages.map(({ count, rate, label, of }) => {
      const { value } = total(count);
      const share = rate ? total(rate) : { value: null };
      const parts = share.value === null ? [] : [["Rate", share.value, "fraction"], ["Counted in the rate", share.numerator], ["Out of", share.denominator]]
        .map(([label, raw, unit]) => ({ label, raw, value: formatValue(raw, unit) }));
      // A rate may rest on fewer interactions than its stage counts. Its own count is then given, so that the division works out.
      const [percent, counted, base] = parts.map((part) => part.value);
      const over = !percent ? "" : share.numerator === value ? ` · ${percent} of ${base} ${of}` : ` · ${percent}: ${counted} of ${base} ${of}`;
      const figure = value === null ? "Not logged" : formatNumber(value);
      const about = [count, rate].map((name) => figures.metrics.get(name)?.description).join(" ");
      return { label, value, figure, text: figure + over, parts, about, color: colors("series")[0] };
    });
    if (rows.every(({ value }) => value === null)) return nothing();
    const ofCalls = figures.chosen(followed).find((name) => ["model", ...PLACES].includes(name));
    const hasPromptRate = total("prompt_rate").value !== null;
    const unasked = ofCalls && hasPromptRate && `An opportunity that led to no call has no ${ofCalls}, so the share that became prompts says nothing here.`;
    const gaps = gapNote(figures, figures.stages.map(({ count }) => count), followed, chosen);
    return [{ title, spec: (width) => rankChart(rows, width, "Interactions") }, gaps, note(unasked, "warn"), note(unfollowed(scope, followed), "warn")];
  },

  cohorts({ title, metrics: [name, ...rates] }, figures, scope, period) {
    const followed = figures.narrow(name, scope);
    const overlaps = ({ grain, day }) => day <= period.to && day + (grain === "week" ? 6 : 0) >= period.from;
    const inRange = figures.chosen(followed).length ? filteredCohorts(figures, rates, followed, period) : figures.cohorts.filter(overlaps);
    const weekly = inRange.filter(({ grain }) => grain === "week");
    const grain = new Set(weekly.map(({ day }) => day)).size >= 3 ? "week" : "day";
    const cells = inRange.filter((cell) => cell.grain === grain).map(({ day, age, users, retained, is_in_gap }) => {
      const start = (grain === "week" ? "Week of " : "") + formatDay(figures.time(day));
      const rows = [["New users", users], [grain === "week" ? "Weeks later" : "Days later", age], ["Active then", retained]].map(([label, raw]) => ({ label, value: formatNumber(raw), raw }));
      const text = is_in_gap ? "Incomplete: logs are missing between the cohort's start and this period's end." : "";
      const cohort = `${formatDay(figures.time(day))} (${formatNumber(users)})`;
      return { cohort, order: day, age, value: retained / users, isPartial: is_in_gap, tip: JSON.stringify({ title: start, key: isoDay(figures.time(day)), rows, text }) };
    });
    if (!cells.length) return nothing("No cohort of these days is old enough yet.");
    const shares = cells.map(({ value }) => value);
    const ends = [Math.floor(Math.min(...shares) * 8) / 10, Math.max(0.01, ...shares)];
    const key = legend(ends.map((end, at) => ({ label: formatValue(end, "fraction"), color: shade("ramp", at) })));
    return [key, { title, spec: (width) => cohortChart(cells, ends, grain === "week" ? "Weeks later" : "Days later", width) }, note(unfollowed(scope, followed), "warn")];
  },
});

function reliability(bins) {
  const values = bins.map((bin) => {
    const shares = [["Confidence", bin.confidence], ["Right", bin.accuracy], ["Interval from", bin.ci_low], ["Interval to", bin.ci_high]];
    const rows = shares.map(([label, value]) => ({ label, value: formatValue(value, "fraction"), raw: value }));
    return { ...bin, color: colors("series")[0], tip: JSON.stringify({ title: plural(bin.n, "answer"), rows }) };
  });
  return [{ title: "Reliability diagram", spec: () => reliabilityChart(values) }];
}
