// Values as people read them.

const TIME_UNITS = [
  [1, "s"],
  [1e-3, "ms"],
  [1e-6, "µs"],
  [1e-9, "ns"],
  [1e-12, "ps"],
];
const PREFIXES = [
  [1e12, "T"],
  [1e9, "G"],
  [1e6, "M"],
  [1e3, "k"],
  [1, ""],
];

// The divisor and the name of a unit that suits values of this size.
function fitting(value, unit) {
  const size = Math.abs(Number(value.toPrecision(4)));
  if (unit === "s") return size ? (TIME_UNITS.find(([scale]) => size >= scale) ?? TIME_UNITS.at(-1)) : TIME_UNITS[0];
  const isBytes = /^B(\/s)?$/.test(unit);
  if (size < (isBytes ? 1e3 : 1e6)) return [1, unit];
  const [scale, prefix] = PREFIXES.find(([scale]) => size >= scale);
  return [scale, `${prefix}${isBytes ? "" : " "}${unit}`.trim()];
}

function digits(value, wanted) {
  if (Math.abs(value) >= 10 ** (wanted - 1)) return count(Math.round(value));
  return value ? Number(value.toPrecision(wanted)).toPrecision(wanted).replace("-", "−") : "0";
}

function quantity(value, unit) {
  if (value == null) return "";
  const [scale, name] = fitting(value, unit);
  return `${digits(value / scale, 4)}\u00a0${name}`.trim();
}

const count = (value) =>
  value == null ? "" : value.toLocaleString("en-US", { maximumFractionDigits: 1 }).replace("-", "−");
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const micros = (usec) => (usec == null ? "none" : quantity(usec / 1e6, "s"));
const signedMicros = (usec) => (Math.abs(usec) < 1e-6 ? "0" : `${usec > 0 ? "+" : ""}${micros(usec)}`);
const times = (ratio) => (ratio == null ? "" : `${digits(ratio, 3)}×`);
const share = (pct) => (pct == null ? "" : `${pct.toFixed(Math.abs(pct) < 10 ? 1 : 0).replace("-", "−")}%`);
const fromTo = (before, after) => (before === after ? before : `${before} → ${after}`);
const day = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 10);
const moment = (seconds) =>
  seconds == null ? "" : new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ");
const shortCommit = (sha) => (/^[0-9a-f]+$/.test(sha) ? sha.slice(0, 8) : (sha ?? ""));
const settings = (params) => params.map(([key, value]) => `${key}=${value}`).join(", ");

function percent(pct) {
  if (pct == null) return "from zero";
  const size = Math.abs(pct);
  return `${pct < 0 ? "−" : "+"}${size.toFixed(size < 1 ? 2 : size < 1000 ? 1 : 0)}%`;
}

const interval = ({ ci_low, ci_high }) => ci_low != null && `${percent(ci_low)} to ${percent(ci_high)}`;

function lasting(seconds) {
  const [scale, noun] = [
    [86400, "day"],
    [3600, "hour"],
  ].find(([scale]) => seconds >= 1.5 * scale) ?? [60, "minute"];
  return counted(Math.round(seconds / scale), noun);
}

// Never 100%, which no test can show.
const confidence = (value) => (value > 0.999 ? ">99.9%" : `${(Math.floor(value * 1000) / 10).toFixed(1)}%`);

function caseName({ benchmark, params, variant, occurrence, metric, is_primary }) {
  const parts = [
    benchmark,
    params.length && `[${settings(params)}]`,
    variant && `(${variant})`,
    occurrence > 1 && `#${occurrence}`,
    is_primary === false && `(${metric})`,
  ];
  return parts.filter(Boolean).join(" ");
}

// A word that a shell takes as it is.
const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
const sqlText = (text) => `'${text.replaceAll("'", "''")}'`;
const sqlList = (texts) => `[${texts.map(sqlText).join(", ")}]`;
