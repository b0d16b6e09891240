// Several series on one chart.

const MOST_OVERLAID = 12;
// A relative series starts at 1: it is divided by the median of so many of its first runs.
const STARTING_RUNS = 5;
// What a series must share with another to be overlaid by each of these.
const OVERLAID_BY = new Map([
  ["backend", ["host", "params"]],
  ["host", ["backend", "params"]],
  ["param", ["backend", "host", "device"]],
]);

function siblings(all, id, by) {
  const own = all.find((row) => row.series_id === id);
  const shared = ["suite", "benchmark", "metric", "occurrence", ...(OVERLAID_BY.get(by) ?? [])];
  const alike = all.filter((row) => own && shared.every((field) => String(row[field]) === String(own[field])));
  return [id, ...alike.map((row) => row.series_id)];
}

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// Each line is named by what tells it from the others.
function overlaidLines(answers) {
  const all = withTellingParams(answers.map(({ series }) => series.rows[0]));
  const differs = (field) => all.some((row) => row[field] !== all[0][field]);
  const fields = ["benchmark", "suite", "backend", "host", "device", "metric", "variant", "occurrence"].filter(differs);
  return answers.map(({ points, runs }, index) => {
    const placed = placedPoints(points.rows, runs.rows);
    const baseline = placed.filter((point) => point.is_baseline);
    const name = [...fields.map((field) => all[index][field]), settings(all[index].telling)].filter(Boolean).join(", ");
    return { series: all[index], name: name || all[index].benchmark, points: baseline.length ? baseline : placed };
  });
}

function overlaySpec(width, lines, isRelative) {
  const [scale, unit] = fitting(extent(lines.map(({ series }) => series.latest))[1], lines[0].series.unit);
  const values = lines.flatMap(({ series, name, points }) => {
    const divisor = isRelative ? median(points.slice(0, STARTING_RUNS).map(({ value }) => value)) : scale;
    return points.map((point) => ({
      name,
      x: point.committed_at * 1000,
      y: divisor ? point.value / divisor : null,
      id: series.series_id,
      run: point.run_id,
      tip: [quantity(point.value, series.unit), name, shortCommit(point.commit_sha), moment(point.started_at)].join(
        "\n",
      ),
    }));
  });
  const [low, high] = extent(values.map(({ y }) => y));
  const x = { field: "x", type: "temporal", scale: { type: "utc", padding: 8 }, axis: { title: null, grid: false, labelSeparation: 8 } };
  const y = {
    field: "y",
    type: "quantitative",
    scale: { type: low > 0 && high > 20 * low ? "log" : "linear", zero: false, nice: false, padding: 14 },
    axis: { title: isRelative ? "times its start" : unit, tickCount: 6 },
  };
  const color = lineChannel(width, values);
  const size = values.length > 1500 ? 6 : values.length > 300 ? 16 : 45;
  return {
    height: width < 600 ? 260 : 380,
    layer: [
      layer(values, { type: "line", strokeWidth: 1.4 }, { x, y: { ...y, aggregate: "median" }, color }),
      layer(values, { type: "point", filled: true, size, opacity: 1 }, { x, y, color, shape: color, tooltip: TIP }),
    ],
  };
}

function overlaySql(ids, isRelative) {
  const start = `median(value) FILTER (WHERE number <= ${STARTING_RUNS}) OVER (PARTITION BY series_id)`;
  return [
    `WITH measured AS (FROM placed_history WHERE series_id IN ${sqlList(ids)}),`,
    "drawn AS (FROM dashboard_points('measured') QUALIFY is_baseline = bool_or(is_baseline) OVER (PARTITION BY series_id)),",
    "numbered AS (SELECT *, row_number() OVER (PARTITION BY series_id ORDER BY position) AS number FROM drawn)",
    `SELECT series_id, run_id, commit_sha, started_at, ${isRelative ? `value / nullif(${start}, 0) AS value` : "value"}`,
    "FROM numbered ORDER BY series_id, position",
  ].join("\n");
}

function seriesAdder(all, linkWith) {
  const found = h("div", { class: "stack" });
  const columns = [
    ["Series", (row) => [caseLink(row), small(place(row))], "name"],
    ["", (row) => linkWith(row.series_id), "number"],
  ];
  const oninput = ({ target }) => {
    const words = target.value.toLowerCase().split(/\s+/).filter(Boolean);
    const fits = (row) => words.every((word) => `${caseName(row)} ${place(row)[0]}`.toLowerCase().includes(word));
    fill(found, words.length > 0 && table(columns, all.filter(fits), 8));
  };
  const search = h("input", { type: "search", placeholder: "Add any series", "aria-label": "Add a series", oninput });
  return [h("div", { class: "row filters" }, search), found];
}

pages.set("overlay", async (query) => {
  expectCharts();
  const listed = ask("series").then(({ series }) => withTellingParams(series.rows));
  const wanted = [...new Set(query.ids?.split(",") ?? siblings(await listed, query.id ?? "", query.by))];
  const [answers, all] = await Promise.all([askTrends(wanted.slice(0, MOST_OVERLAID)), listed]);
  const lines = overlaidLines(answers.filter(Boolean));
  if (!lines.length) return notice("There is no such series", link("series", {}, "Search the series"));
  const ids = lines.map(({ series }) => series.series_id);
  const isMixed = lines.some(({ series }) => series.unit !== lines[0].series.unit);
  const isRelative = isMixed || query.scale === "relative";
  const linkTo = (chosen, text) => link("overlay", { ids: chosen.join(","), scale: query.scale }, text);
  const without = (id) => ids.filter((other) => other !== id);
  const columns = [
    ["Series", ({ series }) => [caseLink(series), small(place(series))], "name"],
    ["Latest", ({ series }) => quantity(series.latest, series.unit), "number"],
    ["", ({ series }) => ids.length > 1 && linkTo(without(series.series_id), "Remove"), "number"],
  ];
  const scales = [
    ["", "Absolute values"],
    ["relative", "Relative to each one's start"],
  ];
  return [
    heading("Overlay", "Baseline runs by the time of their commit. Click a point to open its series."),
    section(
      lines[0].series.benchmark,
      { sql: overlaySql(ids, isRelative) },
      isMixed
        ? note("The units differ, so each series is relative to its start.")
        : menu("scale", scales, query.scale, show),
      chart(
        "The series over time",
        (width) => overlaySpec(width, lines, isRelative),
        ({ id, run }) => id && (location.hash = address("trend", { id, run })),
      ),
      query.by && ids.length === 1 && note(`No other series differs from this one only in its ${query.by}.`),
      wanted.length > MOST_OVERLAID && note(`These are the first ${MOST_OVERLAID} of ${count(wanted.length)}.`),
      table(columns, lines),
      ids.length < MOST_OVERLAID && seriesAdder(all, (id) => !ids.includes(id) && linkTo([...ids, id], "Add")),
    ),
  ];
});
