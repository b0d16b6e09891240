// Which setting of a benchmark wins, and how it scales.

const RANKINGS_AT_ONCE = 12;
const STANDINGS = { best: "best", tied: "may be as good", worse: "worse", failed: "failed" };

function scalingSpec(width, ranked, by) {
  const [scale, unit] = fitting(extent(ranked.map(({ value }) => value))[1], ranked[0].unit);
  const values = ranked
    .toSorted((a, b) => a.along_position - b.along_position)
    .map((row) => ({
      name: settings(row.others),
      x: row.along,
      y: row.value / scale,
      tip: [
        quantity(row.value, row.unit),
        settings([...row.size, ...row.setting]),
        row.speedup && `speedup ${times(row.speedup)}`,
        row.efficiency_pct && `efficiency ${share(row.efficiency_pct)}`,
      ]
        .filter(Boolean)
        .join("\n"),
    }));
  const [low, high] = extent(values.map(({ y }) => y));
  const domain = [...new Set(values.map((value) => value.x))];
  const x = { field: "x", type: "ordinal", scale: { domain }, axis: { title: by, labelAngle: 0, labelOverlap: true } };
  const y = {
    field: "y",
    type: "quantitative",
    scale: { type: low > 0 && high > 50 * low ? "log" : "linear" },
    axis: { title: unit, tickCount: 5 },
  };
  const color = lineChannel(width, values);
  return {
    height: 200,
    layer: [
      layer(values, { type: "line", strokeWidth: 2 }, { x, y, color }),
      layer(values, { type: "point", filled: true, size: 70, opacity: 1 }, { x, y, color, shape: color, tooltip: TIP }),
    ],
  };
}

const SWEPT_BENCHMARK = ["suite", "backend", "host", "device", "benchmark", "metric", "variant", "occurrence", "unit"];

function rankingSection(ranked, panel, by) {
  const [first] = ranked;
  const scaled = ranked.filter((row) => row.along != null && row.standing !== "failed");
  const bySize = Map.groupBy(ranked, (row) => String(row.size));
  const largest = (row) => extent(bySize.get(String(row.size)).map(({ value }) => value))[1];
  const standing = (row) => row.standing && row.standing !== "worse" && badge(row.standing, STANDINGS[row.standing]);
  const setting = (row) => [
    link("trend", { id: row.series_id }, settings(row.setting) || (row.standing ? "default" : "all")),
    " ",
    standing(row),
    small(settings(row.size)),
  ];
  const columns = [
    ["", (row) => count(row.rank), "tight"],
    ["Setting", setting, "name"],
    ["", (row) => h("div", { class: row.standing }, bar(row.value / largest(row))), "drawing wide"],
    ["Value", (row) => quantity(row.value, row.unit), "number"],
    ["Gap", (row) => row.rank > 1 && [percent(row.delta_pct), h("small", { class: "wide" }, interval(row))], "number"],
    scaled.length > 0 && ["Speedup", (row) => times(row.speedup), "number wide"],
  ];
  const conditions = SWEPT_BENCHMARK.flatMap((field) => (first[field] == null ? [] : [[field, String(first[field])]]));
  return section(
    [
      caseName({ ...first, params: [] }),
      small(place(first), ` · ${first.metric}, ${first.higher_is_better ? "higher" : "lower"} is better`),
    ],
    { sql: filteredSql(panel.sql, [], [], conditions) },
    scaled.length > 0 && chart(`Scaling with ${by}`, (width) => scalingSpec(width, scaled, by)),
    table(columns.filter(Boolean), ranked, 10),
  );
}

pages.set("sweep", async ({ of = "latest", by = "" }) => {
  if (by) expectCharts();
  const words = ["sweep", of, ...(by ? ["--by", by] : [])];
  const data = await ask("sweep", of, by);
  if (!data) return notWritten("sweep", ...words);
  const keyOf = (row) => JSON.stringify(SWEPT_BENCHMARK.map((field) => row[field]));
  const groups = [...Map.groupBy(data.settings.rows, keyOf).values()];
  const sheets = [...Map.groupBy(groups, (_, at) => String(1 + Math.floor(at / RANKINGS_AT_ONCE)))];
  const draw = ([, sheet]) => sheet.map((ranked) => rankingSection(ranked, data.settings, by));
  const name = ([at, sheet]) => `${at} of ${sheets.length}: ${sheet[0][0].benchmark} to ${sheet.at(-1)[0].benchmark}`;
  const ways = [["", "Ranking only"], ...data.keys.map((key) => [key, `Scaling with ${key}`])];
  return [
    heading("Sweep", "Each benchmark's settings, best first. One that may be as good cannot be told from the best."),
    menu("by", ways, by, show),
    data.warnings.map((text) => warning(`Warning: ${text}.`)),
    sheets.length > 1 ? chooser("sheet", sheets, ([at]) => at, name, draw) : draw(sheets[0]),
    cutShort(data.settings, ...words) || note("In a terminal: ", command(...words)),
  ];
});

pages.set("sweeps", async () => {
  const { sweeps } = await ask("sweeps");
  if (!sweeps.rows.length)
    return notice(
      "There are no sweeps yet",
      "It takes one benchmark measured with several settings: params of the tool, or a backend's matrix.",
    );
  const columns = [
    ["Sweep over", (row) => link("sweep", { of: row.selector }, row.settings.join(", ")), "name"],
    ["Where", (row) => [place(row), small(row.label), narrow(commitText(row.commit_sha))], "name"],
    ["Commit", (row) => commitText(row.commit_sha), "wide"],
    ["Measured", (row) => day(row.started_at), "number"],
  ];
  return [
    heading("Sweeps", "Which setting wins? These are each backend's newest; any run's page leads to its own."),
    section("Runs with several settings", sweeps, table(columns, sweeps.rows)),
  ];
});
