// The panels of the agents section. Each tool's series are for all features and models.

const toolScope = (at) => ({ feature: `t${at}`, model: null });

Object.assign(PANELS, {
  by_tool({ title, ranking, metrics: [name] }, figures, scope, period) {
    const series = figures.tools
      .map((label, at) => ({ label, at, points: figures.points(name, toolScope(at), period), size: figures.total(name, toolScope(at), daysOf(period)).numerator }))
      .filter(hasValues);
    return [...topLines(title, series, "fraction", ranking), totalsOnly(scope)];
  },

  tools({ title }, figures, scope, chosen) {
    const days = daysOf(figures.whole(chosen) ?? chosen);
    const total = (name, at) => (figures.metrics.has(name) ? figures.total(name, toolScope(at), days) : { value: null });
    const rows = figures.tools
      .map((label, at) => ({ label, calls: total("tool_calls", at).value, errors: total("tool_error_rate", at), ms: total("ms_per_tool_call", at).value }))
      .filter(({ calls }) => calls !== null)
      .sort((a, b) => b.calls - a.calls);
    if (!rows.length) return nothing();
    const columns = [
      ["Calls", ({ calls }) => calls],
      ["With a result", ({ errors }) => errors.denominator ?? 0],
      ["Failed", ({ errors }) => errors.value, "fraction"],
      ...(rows.some(({ ms }) => ms !== null) ? [["Mean time", ({ ms }) => ms, "ms"]] : []),
    ];
    const rest = (figures.total("tool_calls", EVERYTHING, days).value ?? 0) - sum(rows.map(({ calls }) => calls));
    const tips = rows.map((row) => ({
      title: row.label,
      rows: columns.map(([label, read, unit]) => ({ label, raw: read(row), value: formatValue(read(row), unit) })),
    }));
    const cut = rest > 0 && `${plural(rest, "call")} of rarer tools ${rest === 1 ? "is" : "are"} not shown.`;
    const headings = ["Tool", ...columns.map(([label]) => label)];
    return tipTable(title, headings, tips, note(cut), gapNote(figures, ["tool_calls"], EVERYTHING, chosen), totalsOnly(scope));
  },
});
