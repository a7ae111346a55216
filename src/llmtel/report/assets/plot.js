// What all Vega-Lite charts share. Names from the logs go in as data, never as fields or expressions.

// Colours stay CSS variables, so that a chart follows the colour scheme and print without being drawn again.
const color = (name) => `var(--${name})`;
const colors = (name) => Array.from({ length: name === "series" ? 6 : 3 }, (_, at) => color(`${name}-${at + 1}`));
const shade = (ramp, share) => `color-mix(in srgb, ${color(ramp + "-2")} ${Math.round(share * 100)}%, ${color(ramp + "-1")})`;
const DASHES = [[], [6, 2], [2, 2], [9, 2, 2, 2], [12, 3], [1, 4]];
// A circle, a square, a triangle, a diamond, a triangle on its point and a cross.
const SHAPES = [
  "M-1 0A1 1 0 0 0 1 0A1 1 0 0 0 -1 0Z", "M-1 -1H1V1H-1Z", "M0 -1.3L1.3 1H-1.3Z", "M0 -1.4L1.2 0L0 1.4L-1.2 0Z", "M0 1.3L1.3 -1H-1.3Z",
  "M-0.4 -1.3H0.4V-0.4H1.3V0.4H0.4V1.3H-0.4V0.4H-1.3V-0.4H-0.4Z",
];

const AS_GIVEN = { field: "color", type: "nominal", scale: null };
const TIP = { field: "tip" };
const quantity = (field, options = {}) => ({ field, type: "quantitative", ...options });

const AXIS_LABELS = {
  usd: "format(datum.value, abs(datum.value) >= 1000 ? '$~s' : datum.value % 1 && abs(datum.value) >= 0.01 && round(datum.value * 1000) % 10 == 0 ? '$.2f' : '$~f')",
  fraction: "format(datum.value, '~%')",
  lift: "datum.value ? format(datum.value, '+~%') : '0'",
  points: "datum.value ? format(datum.value * 100, '+~f') + ' pt' : '0'",
  ms: "abs(datum.value) >= 1000 ? format(datum.value / 1000, '~f') + ' s' : datum.value ? datum.value + ' ms' : '0'",
  seconds: "format(datum.value, '~f') + ' s'",
  number: "replace(format(datum.value, abs(datum.value) >= 1000 ? '~s' : '~f'), 'G', 'B')",
};
const valueAxis = (unit, options = {}) => ({ labelExpr: AXIS_LABELS[unit], tickCount: 4, ...options });

function dayAxis(from, to, width) {
  const days = Math.round((to - from) / DAY_MS) + 1;
  const least = days / Math.max(2, Math.floor(width / 95));
  const step = least <= 2 ? Math.ceil(least) : Math.ceil(least / 7) * 7;
  const values = [];
  // Weekly ticks fall on Mondays.
  const first = step < 7 ? from : from + ((8 - new Date(from).getUTCDay()) % 7) * DAY_MS;
  for (let time = first; time <= to; time += step * DAY_MS) values.push(time);
  return {
    scale: { domain: [from - DAY_MS / 2, to + DAY_MS / 2], nice: false, zero: false },
    axis: { values, labelExpr: `utcFormat(datum.value, '${days > 400 ? "%b %Y" : "%-d %b"}')`, grid: false, ticks: true, labelFlush: false },
  };
}

// An invisible column covers each day, so that pointing anywhere in it shows the tooltip.
const hoverLayer = (values, x, half) => ({
  data: { values: values.map(({ time, tip }) => ({ tip, from: time - half, to: time + half })) },
  params: [{ name: "hover", select: { type: "point", on: "pointerover", clear: "pointerout" } }],
  mark: { type: "rect", color: color("ink"), aria: false },
  encoding: {
    x: quantity("from", x),
    x2: { field: "to" },
    opacity: { condition: { param: "hover", empty: false, value: 0.06 }, value: 0 },
    tooltip: TIP,
  },
});

const views = new Map();

// Fills `holder` with parts: elements, and {title, spec} for a chart, where `spec` is a function of the width.
async function fill(holder, parts) {
  for (const view of views.get(holder) ?? []) view.finalize();
  views.set(holder, []);
  const nodes = [];
  for (const part of parts.filter((part) => part)) {
    if (part instanceof Node) {
      nodes.push(part);
      continue;
    }
    const label = `${part.title}. The left and right arrow keys read its values.`;
    const chart = el("div", { class: "chart", role: "img", tabindex: 0, "aria-label": label });
    const spec = part.spec(holder.clientWidth);
    const texts = tipsOf(spec);
    let parsed;
    const tips = () => (parsed ??= texts.map((text) => JSON.parse(text)));
    views.get(holder).push(await plot(chart, spec, holder.clientWidth));
    readByKeys(chart, tips);
    nodes.push(chart, valuesOf(part.title, tips));
  }
  holder.replaceChildren(...nodes);
}

async function plot(node, spec, width) {
  const muted = color("muted");
  const config = {
    font: getComputedStyle(document.body).fontFamily,
    background: "transparent",
    aria: false,
    view: { stroke: null },
    axis: {
      title: null, domain: false, ticks: false, labelPadding: 6, labelFontSize: 11, labelColor: muted,
      titleColor: muted, titleFontWeight: 400, gridColor: color("grid"), tickColor: color("line"),
    },
    legend: { disable: true },
    text: { color: color("ink"), fontSize: 11.5 },
  };
  const sized = { width, height: 190, padding: 2, autosize: { type: "fit-x", contains: "padding" }, config };
  const show = (event, tip) => (tip ? tooltip.show(JSON.parse(tip), event.clientX, event.clientY) : tooltip.hide());
  const embedded = await vegaEmbed(node, { ...sized, ...spec }, {
    mode: "vega-lite",
    renderer: "svg",
    actions: false,
    defaultStyle: false,
    // The page's security policy forbids eval, so expressions are interpreted.
    ast: true,
    tooltip: (handler, event, item, tip) => show(event, tip),
  });
  node.querySelector("svg").ariaHidden = true;
  // A finger does not hover.
  embedded.view.addEventListener("click", (event, item) => show(event, item?.tooltip));
  return embedded;
}
