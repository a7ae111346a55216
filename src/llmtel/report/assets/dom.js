// Elements, the tooltip, and the page's data. Text from the logs only ever becomes text nodes.

function el(name, attributes, ...children) {
  const isSvg = name === "svg" || name === "path";
  const node = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children.filter((child) => child));
  return node;
}

const swatch = (color) => el("i", { class: "swatch", style: `background:${color}` });

// Lines differ in their dashes, and points in their shapes, so that they can be told apart without their colours.
const stroke = (color, dash, shape) =>
  el("svg", { class: "stroke", "aria-hidden": true },
    el("path", { d: "M0 4h22", stroke: color, "stroke-dasharray": dash.join(" ") }),
    el("path", { d: shape, fill: color, transform: "translate(28 4) scale(3)" }),
  );

const legend = (entries, lead) =>
  el("div", { class: "legend" }, lead, ...entries.map(({ label, color, dash, shape }) => el("span", {}, dash ? stroke(color, dash, shape) : swatch(color), label)));

// The first cell of each row is a name, and the others are figures.
function numberTable(headings, rows) {
  const head = el("tr", {}, ...headings.map((heading, at) => el("th", at ? { class: "num" } : {}, heading)));
  const body = rows.map((cells) => el("tr", {}, ...cells.map((cell, at) => el("td", { class: at ? "num" : "name" }, cell))));
  return el("div", { class: "scroll", tabindex: 0 }, stackable(el("table", {}, el("thead", {}, head), el("tbody", {}, ...body))));
}

// On a phone, a table with too many columns gives each row a block, in which each figure has its heading.
function stackable(table, mostColumns = 3) {
  const headings = [...table.tHead.rows[0].cells].map((heading) => heading.textContent);
  if (headings.length <= mostColumns) return table;
  table.classList.add("stackable");
  for (const row of table.tBodies[0].rows) [...row.cells].forEach((cell, at) => at && (cell.dataset.heading = headings[at]));
  return table;
}

// The keyboard must be able to scroll a wide table.
for (const box of document.querySelectorAll(".scroll")) box.tabIndex = 0;

const tooltip = {
  node: document.getElementById("tooltip"),

  // A tip is {title, text, rows: [{label, value, color}]}, each part optional. values.js reads further parts.
  show({ title, text, rows = [] }, x, y) {
    const lines = rows.map(({ label, value, color }) =>
      el("div", { class: "row" }, el("span", {}, color && swatch(color), label), el("b", {}, value)),
    );
    this.node.replaceChildren(el("div", {}, el("b", {}, title), ...lines, el("p", { class: "muted" }, text)));
    this.node.hidden = false;
    this.node.style.left = "0";
    const { width, height } = this.node.getBoundingClientRect();
    const place = (at, size, room) => Math.max(6, at + size + 20 > room ? at - size - 14 : at + 14);
    this.node.style.left = place(x, width, document.documentElement.clientWidth) + "px";
    this.node.style.top = place(y, height, innerHeight) + "px";
  },

  hide() {
    this.node.hidden = true;
  },
};
addEventListener("scroll", () => document.activeElement.matches(".term, .chart") || tooltip.hide(), { passive: true });
addEventListener("keydown", ({ key }) => key === "Escape" && tooltip.hide());

// A name that gives its definition on hover, tap or focus.
function term(label, tip) {
  const node = el("span", { class: "term", tabindex: 0, role: "note", "aria-description": tip.text }, label);
  const show = () => {
    const box = node.getBoundingClientRect();
    tooltip.show(tip, box.left, box.bottom - 6);
  };
  for (const event of ["mouseenter", "focus"]) node.addEventListener(event, show);
  for (const event of ["mouseleave", "blur"]) node.addEventListener(event, () => tooltip.hide());
  return node;
}

async function unpack() {
  const text = atob(document.getElementById("data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Calls `draw` now, and again when the width changes. The function that is
// returned asks for another drawing. Drawings never overlap; `data-state` on the body tells when one ends.
function keepDrawn(draw) {
  let queue = Promise.resolve();
  let latest = 0;
  const redraw = () => {
    const mine = ++latest;
    const isStale = () => mine !== latest;
    document.body.dataset.state = "drawing";
    queue = queue
      .then(() => isStale() || draw(isStale))
      .catch(reportError)
      .then(() => isStale() || (document.body.dataset.state = "drawn"));
  };
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) redraw();
    width = innerWidth;
  });
  redraw();
  return redraw;
}
