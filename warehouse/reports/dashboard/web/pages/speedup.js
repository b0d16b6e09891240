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
  const [pairs, unpaired] = [data.pairs.rows, data.unpaired.rows];
  const range = (row) => row.speedup_low != null && `${times(row.speedup_low)} to ${times(row.speedup_high)}`;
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
    ["Speedup", (pair) => [h("b", { class: pair.verdict }, times(pair.speedup)), small(range(pair))], "number"],
    ["Verdict", (pair) => badge(pair.verdict), "number"],
  ];
  const alone = [
    ["Benchmark", (row) => [row.name, small(settings(row.params))], "name"],
    ["Backend", (row) => row.backend],
    ["Why", (row) => row.reason],
  ];
  const total = (row) =>
    tiles(
      tile(times(row.speedup), "Geometric mean", range(row)),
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
      data.summary.rows.map((row) => section(place(row), { ...data.summary, bare: true }, total(row))),
      section("By size", data.pairs, speedupCharts(pairs)),
      listSection("Every pair", data.pairs, columns, {
        texts: ["benchmark", "params", "size"],
        menus: ["verdict", "host", "device"],
      }),
    ],
    !pairs.length &&
      note(
        "No case of one side has a partner on the other. Names that mean the same go under [aliases] in benchhouse.toml.",
      ),
    unpaired.length > 0 && section("Without a partner", data.unpaired, table(alone, unpaired, 10)),
    note("In a terminal, for these or any two: ", command("speedup", baseline, contender, "--suite", suite)),
  ];
}

// With no choice made, the first of a few rivals whose cases have partners.
async function chosenRivals(all, wanted) {
  const tried = [];
  for (const rivals of wanted ? all.filter(({ id }) => id === wanted) : all.slice(0, 4)) {
    const key = [rivals.suite, rivals.baseline, rivals.contender];
    const [paired, unpaired] = await Promise.all([ask("speedup", ...key), ask("unpaired", ...key)]);
    tried.push([rivals, paired && { ...paired, ...unpaired }]);
    if (tried.at(-1)[1]?.pairs.rows.length) return tried.at(-1);
  }
  return tried[0] ?? [];
}

pages.set("speedup", async (query) => {
  expectCharts();
  const { rivals } = await ask("rivals");
  const all = rivals.rows.map((row) => ({ ...row, id: [row.suite, row.baseline, row.contender].join("/") }));
  const [chosen, data] = await chosenRivals(all, query.of);
  if (!chosen)
    return notice(
      "There is no speedup to show here",
      "It takes two implementations measured in one suite, on one host and device.",
      all.length > 0 && link("speedup", {}, "Show another"),
    );
  const { baseline, contender, suite } = chosen;
  const options = all.map((row) => [row.id, `${row.suite}: ${row.contender} against ${row.baseline}`]);
  return [
    heading(`${contender} against ${baseline}`, `From each case's newest run. Above 1×, ${contender} is faster.`),
    all.length > 1 && menu("of", options, chosen.id, show),
    data ? speedupPage(chosen, data) : notWritten("speedup", "speedup", baseline, contender, "--suite", suite),
  ];
});
