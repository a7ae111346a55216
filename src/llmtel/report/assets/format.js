// Numbers and dates as text. An unknown value is a dash, never 0.
// A test holds formatValue, formatDifference, formatLift and plural equal to their twins in figures.py.

const UNKNOWN = "–";
const DAY_MS = 86400000;

// Making a formatter takes far longer than using one, and a year's charts write many thousands of numbers.
const formatters = new Map();
function formatter(options) {
  const key = JSON.stringify(options);
  if (!formatters.has(key)) formatters.set(key, new Intl.NumberFormat("en-US", { roundingMode: "halfEven", ...options }));
  return formatters.get(key);
}

// Python rounds a float's exact value, with ties to even. Given all the digits as text, Intl does the same.
const digits = (value, options) => formatter(options).format(value.toPrecision(100));
const fixed = (value, places) => digits(value, { minimumFractionDigits: places, maximumFractionDigits: places });
const signOf = (value) => (value < 0 ? "−" : "+");

function formatNumber(size) {
  if (size >= 1e15 || (size > 0 && size < 1e-9)) {
    const [mantissa, exponent] = digits(size, { notation: "scientific", maximumSignificantDigits: 3 }).split("E");
    return `${mantissa}e${signOf(exponent)}${String(Math.abs(exponent)).padStart(2, "0")}`;
  }
  return size >= 100 ? fixed(size, 0) : digits(size, { maximumSignificantDigits: 3 });
}

function formatShare(share) {
  if (share > 0.999999 && share < 1) return ">99.9999%";
  if (share <= 0.99 || share >= 1) return formatNumber(share * 100) + "%";
  // Close to 100%, the digits that matter are those of the shortfall.
  return digits(share * 100, { maximumFractionDigits: 1 - Math.floor(Math.log10(100 - share * 100)) }) + "%";
}

function formatValue(value, unit) {
  if (!Number.isFinite(value)) return UNKNOWN;
  if (value < 0) return "−" + formatValue(-value, unit);
  if (unit === "fraction") return formatShare(value);
  if (unit === "usd") return "$" + (value >= 0.1 && value < 1e15 ? fixed(value, 2) : formatNumber(value));
  return formatNumber(value) + (unit === "ms" || unit === "seconds" ? " " + unit : "");
}

// Two shares differ by percentage points.
function formatDifference(value, unit) {
  if (!Number.isFinite(value)) return UNKNOWN;
  if (unit !== "fraction") return signOf(value) + formatValue(Math.abs(value), unit);
  const points = Math.abs(value) * 100;
  return signOf(value) + (points > 0 && points < 0.005 ? formatNumber(points) : fixed(points, 2)) + " pt";
}

function formatLift(value) {
  if (!Number.isFinite(value)) return UNKNOWN;
  const size = Math.abs(value);
  const rounded = fixed(size * 100, 1);
  const misleads = size > 0 && size < 1 && (rounded === "0.0" || rounded === "100.0");
  return signOf(value) + (misleads ? formatShare(size) : rounded + "%");
}

// A tile has little room, so a large value is abbreviated or given in a larger unit.
function formatShort(value, unit) {
  if (unit === "ms" && value >= 1000) return formatNumber(value / 1000) + " s";
  if (unit === "seconds" && value >= 120) return formatNumber(value / 60) + " min";
  if (unit === "fraction" || !(value >= 1000)) return formatValue(value, unit).replace("seconds", "s");
  return (unit === "usd" ? "$" : "") + (value >= 1e6 ? digits(value, { notation: "compact", maximumSignificantDigits: 3 }) : fixed(value, 0));
}

// The size of a tile's change: in points for a share, else as a percentage of the earlier value.
function formatChange(now, before, unit) {
  const difference = Math.abs(now - before);
  if (unit === "fraction") {
    return difference < 0.0001 ? "<0.01 pt" : fixed(difference * 100, difference < 0.01 ? 2 : 1) + " pt";
  }
  if (before === 0) return formatShort(difference, unit);
  const share = difference / Math.abs(before);
  if (share > 0.99 && share < 1) return formatShare(share);
  return share < 0.001 ? "<0.1%" : fixed(share * 100, share < 0.1 ? 1 : 0) + "%";
}

function formatDay(time, withWeekday = false) {
  const [weekday, day, month] = new Date(time).toUTCString().split(/,? /);
  return `${withWeekday ? weekday + " " : ""}${Number(day)} ${month}`;
}

const isoDay = (time) => new Date(time).toISOString().slice(0, 10);

function formatSpan(from, to) {
  if (from === to) return formatDay(from, true);
  const year = (time) => (to - from > 300 * DAY_MS ? " " + new Date(time).getUTCFullYear() : "");
  return `${formatDay(from)}${year(from)} to ${formatDay(to)}${year(to)}`;
}

const plural = (count, noun) => `${fixed(count, 0)} ${noun}${count === 1 ? "" : "s"}`;
