// The morning report: draws what the filters select.

const namedFilters = (figures, scope) => figures.chosen(scope).map((name) => `${name} ${figures.segments.get(name)[scope[name]]}`);

function filterNote(figures, { scope, unknown }) {
  const chosen = figures.chosen(scope);
  const named = namedFilters(figures, scope);
  const isMixed = chosen.length > 1 && figures.further.includes(chosen[0]);
  return (
    (named.length ? ` Filtered to ${named.join(" and ")}.` : " No filter is set.") +
    (isMixed ? " This file can combine only feature with model, so each figure says which filters it leaves out. llmtel metrics --where combines any." : "") +
    (unknown.length ? ` The address also asks for ${unknown.join(" and ")}, which this report does not have.` : "")
  );
}

function periodNote(figures, period) {
  if (figures.is_sparse) return `The figures below cover every record of ${figures.span(period)}. The logs are too sparse to compare periods.`;
  const whole = figures.whole(period);
  if (!whole) return `${figures.span(period)}: the log covers only part of these days, so nothing is compared.`;
  const earlier = figures.before(whole);
  const partial = daysOf(period).filter((day) => day < whole.from || day > whole.to).map((day) => formatDay(figures.time(day)));
  return (
    `The figures below cover ${plural(whole.to - whole.from + 1, "whole day")}, ${figures.span(whole)}` +
    (earlier ? `, against ${figures.span(earlier)}.` : ".") +
    (partial.length ? ` ${partial.join(" and ")} ${partial.length > 1 ? "are" : "is"} partial: drawn faded or hollow, and left out of totals.` : "") +
    (period.from === 0 && figures.is_cut ? " Earlier days are in the warehouse, but not in this report." : "")
  );
}

// The panels in view are drawn first, with a pause after each so that the page stays responsive.
async function drawPanels(jobs, isStale) {
  const distance = ([holder]) => Math.abs(holder.getBoundingClientRect().top - innerHeight / 2);
  for (const [holder, parts] of jobs.sort((a, b) => distance(a) - distance(b))) {
    if (isStale()) return;
    try {
      await fill(holder, parts());
    } catch (error) {
      holder.replaceChildren(...nothing("This chart could not be drawn."));
      reportError(error);
    }
    await new Promise((resume) => (document.hidden ? resume() : setTimeout(resume)));
  }
}

for (const name of $$("[data-definition]")) name.replaceWith(term(name.textContent, { text: name.dataset.definition }));
for (const table of $$("main table")) stackable(table, table.matches(".scores") ? 2 : 3);

unpack().then((data) => {
  const figures = data.day_count ? new Figures(data) : null;
  const filters = figures && new Filters(figures, $("#filters"), (isMoved) => {
    mustScroll = isMoved;
    redraw();
  });
  let mustScroll = true;
  if (figures) drawOverview(figures);

  const redraw = keepDrawn(async (isStale) => {
    const jobs = [
      ...$$("[data-experiment]").map((holder) => [holder, () => forests(data.effects[holder.dataset.experiment])]),
      ...$$("[data-reliability]").map((holder) => [holder, () => reliability(data.calibration)]),
    ];
    if (figures) {
      const { scope, period, by } = filters;
      $("#period-note").textContent = periodNote(figures, period) + filterNote(figures, filters);
      // On a phone and on paper the filters are out of sight, so each section states them.
      const view = [figures.span(figures.whole(period) ?? period), ...namedFilters(figures, scope)].join(" · ");
      for (const line of $$("[data-view]")) line.textContent = view;
      for (const name of $$("[data-by]")) name.textContent = by;
      for (const name of figures.segments.keys()) filters.fields[name].classList.toggle("is-set", filters.fields[name].value !== "");
      for (const holder of $$("[data-tiles]")) {
        const { tiles, panels } = data.sections[holder.dataset.tiles];
        // Where a section has no charts, its tiles show the trend.
        holder.replaceChildren(...tiles.map((name) => tile(figures, name, scope, period, panels.length ? null : period)));
        $(`[data-trend-values=${holder.dataset.tiles}]`)?.replaceChildren(trendValues(holder.closest("section").querySelector("h2").textContent, figures, tiles, scope, period));
      }
      for (const holder of $$("[data-panel]")) {
        const panel = data.sections[holder.dataset.section].panels[holder.dataset.panel];
        jobs.push([holder, () => PANELS[panel.kind]({ ...panel, by, title: panel.title.replace("{by}", by) }, figures, scope, period)]);
      }
    }
    // The page grows as it is drawn, so it is scrolled to the address's section both before and after.
    const scroll = () => mustScroll && !isStale() && filters?.scroll();
    scroll();
    await drawPanels(jobs, isStale);
    scroll();
    if (!isStale()) mustScroll = false;
  });
  // A reader who has started to move about is not pulled back.
  for (const event of ["wheel", "touchmove", "keydown"]) addEventListener(event, () => (mustScroll = false), { passive: true });
});

addEventListener("beforeprint", () => $$("details.more").forEach((more) => (more.open = true)));
