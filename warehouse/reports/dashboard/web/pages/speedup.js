// One implementation against another, by size.

const CHARTS_AT_ONCE = 6;

function speedupSpec(width, pairs) {
  // A curve is named by what tells it from the others. Reported names hold the size, which is left out.
  const reported = (pair) => `${pair.baseline_name}, ${pair.contender_name}`.replaceAll(pair.size, "N");
  const hasTwins = pairs.some((pair) => pair.shares_partner);
  const parts = [
    (pair) => settings(pair.params),
    (pair) => pair.baseline_backend,
    (pair) => pair.contender_backend,
    (pair) => hasTwins && reported(pair),
  ];
  const telling = parts.filter((part) => pairs.some((pair) => part(pair) !== part(pairs[0])));
  const values = pairs.map((pair) => ({
    name: telling.map((part) => part(pair)).join(", "),
    x: pair.elements,
    y: pair.speedup,
    low: pair.speedup_low,
    high: pair.speedup_high,
    tip: `${times(pair.speedup)} at size ${pair.size}\n${pair.baseline_name}: ${quantity(pair.baseline_s, "s")}\n${pair.contender_name}: ${quantity(pair.contender_s, "s")}`,
  }));
  const { x, y, color, shape } = curveChannels(width, "size", values);
  return {
    height: 170,
    layer: [
      layer(values, { type: "line", strokeWidth: 2 }, { x, y, color }),
      layer(
        values.filter((value) => value.low),
        { type: "rule" },
        { x, y: { ...y, field: "low" }, y2: { field: "high" }, color },
      ),
      layer(values, { type: "point", filled: true, size: 70, opacity: 1 }, { x, y, color, shape, tooltip: TIP }),
      parityLine(),
    ],
  };
}

function speedupCharts(pairs) {
  const sized = Map.groupBy(
    pairs.filter((pair) => pair.elements > 0),
    (pair) => JSON.stringify([pair.host, pair.device, pair.benchmark]),
  );
  const groups = [...sized].filter(([, group]) => group.some((pair) => pair.elements !== group[0].elements));
  const draw = (group) =>
    h(
      "div",
      {},
      h("h3", {}, group[0].benchmark),
      small(place(group[0])),
      chart("Speedup by size", (width) => speedupSpec(width, group)),
    );
  if (!groups.length) return note("No benchmark has been measured at two sizes.");
  const sheets = Array.from({ length: Math.ceil(groups.length / CHARTS_AT_ONCE) }, (_, index) => ({
    index,
    groups: groups.slice(index * CHARTS_AT_ONCE, (index + 1) * CHARTS_AT_ONCE).map(([, group]) => group),
  }));
  const sheet = (one) => h("div", { class: "cards" }, one.groups.map(draw));
  const name = (one) =>
    `${one.index + 1} of ${sheets.length}: ${one.groups[0][0].benchmark} to ${one.groups.at(-1)[0].benchmark}`;
  return sheets.length > 1 ? chooser("sheet", sheets, (one) => String(one.index + 1), name, sheet) : sheet(sheets[0]);
}

function speedupPage(rivals, data) {
  const { baseline, contender, suite } = rivals;
  const [pairs, unpaired] = [rows(data.pairs), rows(data.unpaired)];
  const interval = (row) => row.speedup_low != null && `${times(row.speedup_low)} to ${times(row.speedup_high)}`;
  const name = (pair) => [
    caseName(pair),
    small(
      [pair.baseline_name, pair.contender_name].some((own) => own !== pair.benchmark) &&
        `${pair.baseline_name} and ${pair.contender_name} · `,
      place({ ...pair, suite: null }),
    ),
  ];
  const columns = [
    ["Benchmark", name, "name"],
    ["Size", (pair) => pair.size, "number"],
    [baseline, (pair) => link("run", { id: pair.baseline_run_id }, quantity(pair.baseline_s, "s")), "number wide"],
    [contender, (pair) => link("run", { id: pair.contender_run_id }, quantity(pair.contender_s, "s")), "number wide"],
    ["Speedup", (pair) => [h("b", { class: pair.verdict }, times(pair.speedup)), small(interval(pair))], "number"],
    ["Verdict", (pair) => badge(pair.verdict), "number"],
  ];
  const alone = [
    ["Benchmark", (row) => [row.name, small(settings(row.params))], "name"],
    ["Backend", (row) => row.backend],
    ["Why", (row) => row.reason],
  ];
  const total = (row) =>
    tiles(
      tile(times(row.speedup), "Geometric mean", interval(row)),
      ["faster", "slower", "unsure"].map((verdict) =>
        tile(
          count(row[verdict]),
          verdict[0].toUpperCase() + verdict.slice(1),
          `of ${counted(row.pairs, "pair")}`,
          row[verdict] ? verdict : "",
        ),
      ),
    );
  return [
    pairs.length > 0 && [
      rows(data.summary).map((row) => section(place(row), { sources: [data.summary], bare: true }, total(row))),
      section("By size", { sources: [data.pairs] }, speedupCharts(pairs)),
      section(
        "Every pair",
        { sources: [data.pairs] },
        searchable(columns, pairs, ["verdict", "host", "device"], (pair) => `${caseName(pair)} ${pair.size}`),
      ),
    ],
    !pairs.length &&
      note(
        "No case of one side has a partner on the other. Names that mean the same go under [aliases] in benchhouse.toml.",
      ),
    unpaired.length > 0 && section("Without a partner", { sources: [data.unpaired] }, table(alone, unpaired, 10)),
    note("In a terminal, for these or any two: ", command("speedup", baseline, contender, "--suite", suite)),
  ];
}

pages.set("speedup", async (query) => {
  const index = await load(site.speedups);
  const all = rows(index.rivals).map((row, number) => ({
    ...row,
    id: [row.suite, row.baseline, row.contender].join("/"),
    ...index.written[number],
  }));
  const chosen = query.of ? all.find(({ id }) => id === query.of) : (all.find((row) => row.has_pairs) ?? all[0]);
  if (!chosen)
    return notice(
      "There is no speedup to show here",
      "It takes two implementations measured in one suite, on one host and device.",
      all.length > 0 && link("speedup", {}, "Show another"),
    );
  const options = all.map((row) => [
    row.id,
    `${row.suite}: ${row.contender} against ${row.baseline}${row.has_pairs === false ? " (no pairs)" : ""}`,
  ]);
  const absent = note(
    "Only the most recently measured are in the site. For this one: ",
    command("speedup", chosen.baseline, chosen.contender, "--suite", chosen.suite),
  );
  return [
    heading(
      `${chosen.contender} against ${chosen.baseline}`,
      `From each case's newest run. Above 1×, ${chosen.contender} is faster.`,
    ),
    all.length > 1 && menu("of", options, chosen.id, show),
    chosen.file ? speedupPage(chosen, await load(chosen.file)) : absent,
  ];
});
