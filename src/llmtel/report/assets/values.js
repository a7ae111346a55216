// A chart's values without a mouse: by the arrow keys, as a table, and as CSV. All come from its tooltips.
// For that, a tip's row has its number as `raw`. A tip may have a `key` to stand for its title, such as an ISO date.

const FIRST_ROWS = 10;

function tipsOf(spec) {
  const own = (spec.data?.values ?? []).map(({ tip }) => tip).filter((tip) => tip);
  return [...new Set([...own, ...(spec.layer ?? []).flatMap(tipsOf)])];
}

// `cell` takes a tip's row, and `name` takes the tip.
function valueRows(tips, name, cell) {
  const labels = [...new Set(tips.flatMap(({ rows = [] }) => rows.map(({ label }) => label)))];
  const hasNotes = tips.some(({ text }) => text);
  const line = (tip) => labels.map((label) => cell(tip.rows?.find((row) => row.label === label)));
  return [["Of", ...labels, ...(hasNotes ? ["Note"] : [])], ...tips.map((tip) => [name(tip), ...line(tip), ...(hasNotes ? [tip.text ?? ""] : [])])];
}

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet runs a cell that starts like a formula, and reads 007 as 7. An apostrophe keeps it text.
  const isRead = /^\s*[=+\-@]|^[\t\r]/.test(value) || (/^\s*[\d.,:/%eE\s-]+$/.test(value) && /\d/.test(value));
  return `"${isRead ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function saveCsv(title, tips) {
  const rows = valueRows(tips, ({ key, title }) => (key ? { key } : title), (row) => (row && "raw" in row ? row.raw : row?.value));
  const lines = rows.map((cells) => cells.map((cell) => cell?.key ?? csvCell(cell)).join(","));
  // The byte order mark tells Excel that this is UTF-8.
  const url = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
  el("a", { href: url, download: `${title.toLowerCase().replace(/\W+/g, "-")}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(url));
}

function csvButton(title, tips) {
  const button = el("button", { type: "button" }, "Save as CSV");
  button.addEventListener("click", () => saveCsv(title, tips()));
  return button;
}

// A table of tips that opens on its first rows, and can be saved whole. Print has every row.
function tipTable(title, headings, tips, ...notes) {
  const table = numberTable(headings, tips.map(({ title, rows }) => [title, ...rows.map(({ value }) => value)]));
  const rest = [...table.querySelectorAll("tbody tr")].slice(FIRST_ROWS);
  for (const row of rest) row.className = "folded";
  const unfold = el("button", { type: "button" }, `Show all ${tips.length}`);
  unfold.addEventListener("click", () => {
    for (const row of rest) row.className = "";
    table.focus({ preventScroll: true });
    unfold.remove();
  });
  return [table, ...notes, el("div", { class: "values" }, rest.length && unfold, csvButton(title, () => tips))];
}

// The table is made only when it is opened, since a year's charts hold many thousands of values.
function valuesOf(title, tips) {
  const details = el("details", { class: "values" }, el("summary", { "aria-label": `Values of ${title}` }, "Values"));
  const open = () => {
    const [headings, ...rows] = valueRows(tips(), (tip) => tip.title, (row) => row?.value ?? UNKNOWN);
    const table = numberTable(headings, rows);
    table.classList.add("short");
    if (headings.at(-1) === "Note") for (const cell of table.querySelectorAll("tr > :last-child")) cell.className = "name";
    details.append(csvButton(title, tips), table);
  };
  details.addEventListener("toggle", open, { once: true });
  return details;
}

function readByKeys(chart, tips) {
  let at = null;
  chart.addEventListener("blur", () => tooltip.hide());
  chart.addEventListener("keydown", (event) => {
    const last = tips().length - 1;
    const next = { ArrowRight: (at ?? -1) + 1, ArrowLeft: (at ?? last + 1) - 1, Home: 0, End: last }[event.key];
    if (next === undefined || last < 0 || event.altKey || event.metaKey) return;
    event.preventDefault();
    at = Math.max(0, Math.min(last, next));
    const box = chart.getBoundingClientRect();
    tooltip.show(tips()[at], box.left + (box.width * (at + 0.5)) / (last + 1), box.top);
  });
}
