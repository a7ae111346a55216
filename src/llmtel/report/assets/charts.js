// The report's charts, as Vega-Lite specifications.

const FADED = { condition: { test: "datum.isPartial", value: 0.35 }, value: 1 };

// A series is {label, color, points}, with one point for each day of the period. It may have a `unit` of its own.
function dayTips(series, unit) {
  const hasYears = series[0].points.length > 366;
  return series[0].points.flatMap(({ time }, at) => {
    const isPartial = series.some(({ points }) => points[at].isPartial);
    if (!isPartial && series.every(({ points }) => points[at].value === null)) return [];
    const rows = series.map(({ label, color, points, unit: own }) => ({ label, color, value: formatValue(points[at].value, own ?? unit), raw: points[at].value }));
    const text = isPartial ? "Incomplete: logs are missing for this day, or for its window." : "";
    const title = formatDay(time, true) + (hasYears ? ` ${new Date(time).getUTCFullYear()}` : "");
    return [{ time, tip: JSON.stringify({ title, key: isoDay(time), rows, text }) }];
  });
}

// Half the width of a day's column. Over years, a column is wider than its day, or it could not be seen.
const halfColumn = (days, width) => DAY_MS * Math.max(0.5, days > 400 ? (1.5 * days) / width : 0);

// A band is two more series: the low and the high end of an interval. It is drawn only on whole days.
const bandDays = ([low, high]) =>
  (low?.points ?? []).flatMap(({ time, value, isPartial }, at) => (value === null || isPartial ? [] : [{ time, low: value, high: high.points[at].value }]));

function timeFrame(series, unit, width, band = []) {
  const { points } = series[0];
  const x = dayAxis(points[0].time, points.at(-1).time, width);
  const values = [...series.flatMap(({ points }) => points.map(({ value }) => value ?? 0)), ...bandDays(band).map(({ high }) => high)];
  // If every value is zero, Vega-Lite would put the line in the middle of the chart, so the axis is fixed.
  const scale = values.some((value) => value) ? {} : { domain: [0, unit === "fraction" ? 0.01 : 1] };
  const axis = valueAxis(unit, unit === "number" && values.every(Number.isInteger) ? { tickMinStep: 1 } : {});
  return { x, y: (field) => quantity(field, { scale, axis }), hover: hoverLayer(dayTips([...series, ...band], unit), x, halfColumn(points.length, width)) };
}

function barChart(series, unit, width) {
  const { x, y, hover } = timeFrame(series, unit, width);
  const heights = series[0].points.map(() => 0);
  const half = halfColumn(heights.length, width) * (heights.length > 120 ? 1 : heights.length > 3 ? 0.78 : 0.4);
  const values = series.flatMap(({ color, points }) =>
    points.flatMap(({ time, value, isPartial }, at) =>
      value === null ? [] : [{ color, isPartial, from: time - half, to: time + half, bottom: heights[at], top: (heights[at] += value) }],
    ),
  );
  const encoding = { x: quantity("from", x), x2: { field: "to" }, y: y("top"), y2: { field: "bottom" }, color: AS_GIVEN, opacity: FADED };
  return { layer: [{ data: { values }, mark: { type: "rect", stroke: color("card"), strokeWidth: heights.length > 120 ? 0 : 0.75 }, encoding }, hover] };
}

// An unknown day is a gap in the line. A partial day is a hollow point, joined to nothing.
function lineChart(series, unit, width, band = []) {
  const { x, y, hover } = timeFrame(series, unit, width, band);
  const isDrawn = (point) => point && point.value !== null && !point.isPartial;
  const values = series.flatMap(({ color, dash, shape, points }, line) => {
    let stretch = 0;
    return points.flatMap((point, at) => {
      if (!isDrawn(point)) stretch++;
      // Over years, a line of a few days is too short to be seen.
      const isAlone = points.length > 400 || (!isDrawn(points[at - 1]) && !isDrawn(points[at + 1]));
      return point.value === null ? [] : [{ ...point, color, dash, shape, isAlone, stretch: `${line}/${stretch}` }];
    });
  });
  const at = { x: quantity("time", x), y: y("value"), color: AS_GIVEN };
  const shaped = { ...at, shape: { ...AS_GIVEN, field: "shape" } };
  const layer = (rows, mark, encoding) => rows.length && { data: { values: rows }, mark, encoding };
  const whole = values.filter(isDrawn);
  const half = DAY_MS / 2;
  return {
    layer: [
      layer(
        bandDays(band).map((day) => ({ ...day, from: day.time - half, to: day.time + half })),
        { type: "rect", color: series[0].color, opacity: 0.13 },
        { x: quantity("from", x), x2: { field: "to" }, y: y("low"), y2: { field: "high" } },
      ),
      layer(whole, { type: "line", strokeWidth: 1.8, strokeJoin: "round" }, { ...at, detail: { field: "stretch" }, strokeDash: { ...AS_GIVEN, field: "dash" } }),
      layer(whole.filter(({ isAlone }) => isAlone), { type: "point", filled: true, size: 30, opacity: 1 }, shaped),
      layer(values.filter(({ isPartial }) => isPartial), { type: "point", size: 22, strokeWidth: 1.2, opacity: 0.7 }, shaped),
      hover,
    ].filter((layer) => layer),
  };
}

// Rows are {label, value, text, color}, and optionally `parts` and `about` for the tooltip. Labels must be unique.
// In the tooltip, `heading` names the value, which is written as `figure` if that is given.
function rankChart(rows, width, heading = "In all") {
  // On a phone, the parts of a text go one under the other.
  const lines = ({ text }) => (width < 440 ? text.split(" · ").flatMap((part) => part.split(/(?<=:.* )(?=of )/)) : [text]);
  const tip = ({ label, value, text, figure, parts = [], about }) =>
    JSON.stringify({ title: label, rows: [{ label: heading, value: figure ?? text, raw: value }, ...parts], text: about });
  const values = rows.map((row, at) => ({ ...row, at, text: lines(row), tip: tip(row), end: Math.max(0, row.value ?? 0) }));
  const amounts = values.map(({ value }) => value ?? 0);
  const [low, high] = [Math.min(0, ...amounts), Math.max(0, ...amounts)];
  // The bars leave room for the longest text, which follows its bar.
  const widest = (texts) => Math.max(...texts.map((text) => text.length)) * 6.4 + 10;
  const labelLimit = Math.max(150, width * 0.4);
  const labels = Math.min(labelLimit + 10, Math.max(105, widest(rows.map(({ label }) => label))));
  const room = Math.min(0.75, widest(values.flatMap(({ text }) => text)) / (width - labels));
  const scale = { domain: [low, low + (high - low || 1) / (1 - room)], nice: false };
  const y = { field: "label", type: "nominal", sort: { field: "at" }, axis: { labelFontSize: 12, labelColor: color("ink"), labelLimit, labelPadding: 10 } };
  return {
    height: Math.max(Math.min(230, rows.length * 40), rows.length * (11 + 13 * Math.max(...values.map(({ text }) => text.length)))),
    data: { values },
    encoding: { y, tooltip: TIP },
    layer: [
      { mark: { type: "bar", height: { band: 0.6 }, cornerRadius: 2, invalid: "show" }, encoding: { x: quantity("value", { scale, axis: null, stack: null }), color: AS_GIVEN, opacity: FADED } },
      { mark: { type: "text", align: "left", dx: 7, lineHeight: 13, dy: { expr: "6.5 - 6.5 * length(datum.text)" } }, encoding: { x: quantity("end", { scale, axis: null }), text: { field: "text" } } },
    ],
  };
}

// Cells are {time, hour, value, tip}. A grey cell had calls and no 429; a blank one had no call.
function hourChart(cells, from, to, width) {
  const gap = to - from > 45 * DAY_MS ? 0.5 : 0.46;
  const most = Math.max(...cells.map(({ value }) => value));
  const shadeOf = ({ value }) => (value ? shade("heat", Math.sqrt(value / most)) : color("grid"));
  const values = cells.map((cell) => ({ ...cell, color: shadeOf(cell), from: cell.time - gap * DAY_MS, to: cell.time + gap * DAY_MS, end: cell.hour + 0.88 }));
  const axis = { values: [0, 6, 12, 18, 24], labelExpr: "pad(datum.value, 2, '0', 'left') + ':00'", grid: false };
  return {
    data: { values },
    mark: "rect",
    encoding: {
      x: quantity("from", dayAxis(from, to, width)), x2: { field: "to" },
      y: quantity("hour", { scale: { domain: [24, 0], nice: false }, axis }), y2: { field: "end" },
      color: AS_GIVEN,
      tooltip: TIP,
    },
  };
}

// Cells are {cohort (a label), order, age, value, tip}.
function cohortChart(cells, [low, high], ageTitle, width) {
  const count = (key) => new Set(cells.map((cell) => cell[key])).size;
  const hasRoom = (width - 110) / count("age") >= 32;
  const encoding = {
    x: { field: "age", type: "ordinal", axis: { orient: "top", labelAngle: 0, labelOverlap: "greedy", title: ageTitle } },
    opacity: FADED,
    y: { field: "cohort", type: "nominal", sort: { field: "order", op: "min" }, axis: { labelOverlap: "greedy" } },
    tooltip: TIP,
  };
  const ink = { condition: { test: "datum.isDeep", value: color("card") }, value: color("ink") };
  return {
    height: Math.min(count("cohort") * 60, Math.max(180, count("cohort") * (hasRoom ? 18 : 10))),
    data: { values: cells.map((cell) => ({ ...cell, color: shade("ramp", (cell.value - low) / (high - low || 1)), isDeep: cell.value - low > 0.55 * (high - low) })) },
    encoding,
    layer: [
      { mark: { type: "rect", stroke: color("card"), strokeWidth: 1.5 }, encoding: { color: AS_GIVEN } },
      hasRoom && { mark: { type: "text", fontSize: 10.5 }, encoding: { text: quantity("value", { format: ".0%" }), color: ink } },
    ].filter((layer) => layer),
  };
}

// Bins are {color, confidence, accuracy, ci_low, ci_high, tip}.
function reliabilityChart(bins) {
  const share = (field, title) => quantity(field, { scale: { domain: [0, 1] }, axis: valueAxis("fraction", { title, tickCount: 5 }) });
  const [x, y] = [(field) => share(field, "Stated confidence"), (field) => share(field, "Share right")];
  const at = { x: x("confidence"), color: AS_GIVEN };
  return {
    height: 260,
    data: { values: bins },
    layer: [
      { data: { values: [{ at: 0 }, { at: 1 }] }, mark: { type: "line", color: color("other"), strokeDash: [4, 4], strokeWidth: 1 }, encoding: { x: x("at"), y: y("at") } },
      { mark: { type: "rule", opacity: 0.45 }, encoding: { ...at, y: y("ci_low"), y2: { field: "ci_high" } } },
      { mark: { type: "circle", size: 55, opacity: 1 }, encoding: { ...at, y: y("accuracy"), tooltip: TIP } },
    ],
  };
}
