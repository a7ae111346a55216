// The first screen's figures, to which no filter applies.

function costSentence(figures, week) {
  const earlier = week && figures.before(week);
  if (week && !isCostWhole(figures, EVERYTHING, week, earlier ?? week)) {
    return ["Spend is not compared with a week earlier, because ", el("a", { href: "#gaps" }, "logs are missing"), "."];
  }
  const obstacle = earlier && whyNoSaving(figures, "spend_usd", EVERYTHING, earlier, week);
  if (obstacle) return [`Spend is not compared with a week earlier, because ${obstacle} in llmtel.toml.`];
  const found = earlier && costDrivers(figures, EVERYTHING, earlier, week);
  if (!found?.before) return [];
  const caveat = el("span", { class: "warn" }, found.caveat);
  const change = found.now - found.before;
  const ranked = [...found.drivers].sort((a, b) => (Math.sign(change) || 1) * (b.effect - a.effect));
  const [top, against] = [ranked[0], ranked.at(-1)];
  const named = ({ label, effect }) => [el("b", {}, label === UNPRICED ? "calls that gained or lost a known price" : label.toLowerCase()), ` (${formatDifference(effect, "usd")})`];
  const isOffset = top.effect * against.effect < 0 && Math.abs(against.effect) >= Math.max(NOTABLE_CHANGE * found.before, Math.abs(top.effect) / 5);
  if (Math.abs(change) < NOTABLE_CHANGE * found.before) {
    const offset = isOffset ? [", because ", ...named(top), " and ", ...named(against), " offset each other"] : [];
    return ["Spend is within 5% of a week earlier", ...offset, ". ", caveat];
  }
  const [part] = top.parts;
  const [all, most] = [top.effect, part.effect].map((effect) => formatDifference(effect, "usd"));
  const place = [", " + (all === most ? "in " : "above all in "), el("b", {}, part.name), all === most ? "" : ` (${most})`];
  // Hours are bought for a deployment, so no one feature is the cause of a change in them.
  const where = figures.features.length > 1 && top.label !== FURTHER_DRIVERS[0] ? place : [];
  return [
    `${top.label === UNPRICED ? "The known spend" : "Spend"} ${change > 0 ? "rose" : "fell"} by ${formatValue(Math.abs(change), "usd")}. The largest cause is `,
    ...named(top), ...where, ...(isOffset ? [". It is partly offset by ", ...named(against)] : []), ". ", caveat,
  ];
}

function drawOverview(figures) {
  const everything = { from: 0, to: figures.lastDay };
  const latest = !figures.is_sparse && figures.lastWeek(everything);
  const week = latest && figures.hasLogs(latest) ? latest : null;
  const period = week ?? everything;
  const trail = { from: Math.max(0, period.to - 27), to: period.to };
  const earlier = week && figures.before(week);
  const days = plural(figures.day_count - figures.blanks.size, "day");
  const strays = figures.stray_calls ? `, and ${plural(figures.stray_calls, "call")} dated outside them` : "";
  const alone = figures.is_sparse ? `with records on ${days}${strays}` : "with no earlier week to compare";
  const comparison = earlier ? `against ${figures.span(earlier)}` : alone;
  $("#overview-title").textContent = earlier ? "What changed" : "What the logs hold";
  $("#overview-period").textContent = `${figures.span(figures.whole(period) ?? period)}, ${comparison}`;
  $("#overview-tiles").replaceChildren(...figures.overview.map((name) => tile(figures, name, EVERYTHING, period, figures.is_sparse ? null : trail)));
  $("#overview-sentence").replaceChildren(...costSentence(figures, week));
}
