// One comparison: its sides, its deltas and the samples.

const VERDICTS = new Map([
  ["slower", "slower"],
  ["faster", "faster"],
  ["unsure", "unsure"],
  ["same", "same"],
  ["only_a", "only in A"],
  ["only_b", "only in B"],
]);

function deltasSection(panel, { a, b }) {
  const deltas = panel.rows;
  const sizes = deltas.flatMap((row) => [row.delta_pct, row.ci_low, row.ci_high].map(Math.abs));
  const reach = Math.min(extent(sizes)[1], 200) || 1;
  const reasons = new Set(deltas.map((row) => row.reason));
  const isSpread = new Set(deltas.map((row) => String(place(row)))).size > 1;
  const values = (row) => `${quantity(row.value_a, row.unit) || "none"} → ${quantity(row.value_b, row.unit) || "none"}`;
  const name = (row) => [
    caseLink(row),
    isSpread && small(place(row)),
    narrow(values(row)),
    reasons.size > 1 && h("small", { class: "wide" }, row.reason),
  ];
  const verdict = (row) => badge(row.verdict, VERDICTS.get(row.verdict));
  const change = (row) => [
    row.runs_a > 0 && row.runs_b > 0 && [h("b", { class: row.verdict }, percent(row.delta_pct)), small(interval(row))],
    narrow(verdict(row)),
  ];
  const columns = [
    ["Benchmark", name, "name"],
    ["A", (row) => quantity(row.value_a, row.unit), "number wide"],
    ["B", (row) => quantity(row.value_b, row.unit), "number wide"],
    ["95% interval", (row) => intervalMark(row, reach), "drawing wide"],
    ["Change", change, "number"],
    ["Verdict", verdict, "number wide"],
  ];
  // The tiles count the primary metrics, so the list starts with the same.
  const isOther = deltas.find((row) => row.series_id === here().query.series)?.is_primary === false;
  const filters = {
    texts: ["benchmark", "params", "metric"],
    menus: ["verdict", "metrics", "backend", "host"],
    defaults: { metrics: isOther ? ANY : "primary" },
    atOnce: 12,
  };
  const reason = reasons.size === 1 && note(`Reason: ${deltas[0].reason}.`);
  return listSection("Benchmarks", panel, columns, filters, reason, cutShort(panel, "compare", a, b, "--all"));
}

function samplesSpec(delta, samples) {
  const [scale, unit] = fitting(delta.value_b ?? delta.value_a, delta.unit);
  const runs = samples.map((row) => ({
    ...row,
    lane: `${row.side.toUpperCase()}  ${row.run_id.slice(0, 8)}`,
    tone: row.side === "a" ? colour("neutral") : palette()[0],
  }));
  const marks = (pick) => runs.flatMap((run) => pick(run).map((mark) => ({ lane: run.lane, tone: run.tone, ...mark })));
  const span = (low, high) => (low == null ? [] : [{ x: low / scale, x2: high / scale }]);
  const x = {
    field: "x",
    type: "quantitative",
    scale: { zero: false, padding: 16 },
    axis: { title: unit, tickCount: 6 },
  };
  const at = { x, y: { field: "lane", type: "nominal", axis: { title: null } } };
  const color = { field: "tone", type: "nominal", scale: null };
  const tip = (run) =>
    [quantity(run.value, delta.unit), run.sample_count && counted(run.sample_count, "sample")]
      .filter(Boolean)
      .join("\n");
  return {
    height: runs.length * (runs.length > 16 ? 16 : runs.length > 4 ? 28 : 48),
    layer: [
      layer(
        marks((run) => span(run.quartiles?.[0], run.quartiles?.[2])),
        { type: "bar", height: 22, opacity: 0.25, cornerRadius: 3 },
        { ...at, x2: { field: "x2" }, color },
      ),
      layer(
        marks((run) => (run.drawn ?? []).map((value) => ({ x: value / scale, tip: quantity(value, delta.unit) }))),
        { type: "tick", size: 14, thickness: 1.5, opacity: 0.8 },
        { ...at, color, tooltip: TIP },
      ),
      layer(
        marks((run) => span(run.low, run.high)),
        { type: "rule", color: colour("ink"), strokeWidth: 1.5 },
        { ...at, x2: { field: "x2" } },
      ),
      layer(
        marks((run) => [{ x: run.value / scale, tip: tip(run) }]),
        { type: "circle", color: colour("ink"), size: 70, opacity: 1 },
        { ...at, tooltip: TIP },
      ),
    ],
  };
}

function samplesSection(panel, deltas) {
  const samples = Map.groupBy(panel.rows, (row) => row.series_id);
  let shown;
  const draw = (delta) => {
    shown = delta.series_id;
    return chart("The samples of each run", () => samplesSpec(delta, samples.get(delta.series_id)));
  };
  const sampled = deltas.filter((row) => samples.has(row.series_id));
  const name = (row) => caseName({ ...row, params: row.telling });
  return section(
    "Samples",
    { sql: () => filteredSql(panel.sql, [], [], [["series_id", shown]]) },
    chooser("series", sampled, (row) => row.series_id, name, draw),
    note(
      "A dot is a run's value, with its 95% interval where known. Where samples were kept, the box is their middle half, and the ticks are up to 50 of them, evenly spaced from least to greatest. ",
      sampled.length < deltas.length && `The menu has the first ${sampled.length} rows.`,
    ),
  );
}

function sideLine(name, runs, selector) {
  const [first] = runs;
  const profiled = runs.find((run) => run.op_count > 0);
  const places = new Set(runs.map((run) => String(place({ ...run, backend: run.backend.replace(/:profile$/, "") }))));
  return h(
    "p",
    { title: selector },
    h("b", {}, `${name} `),
    first.commit_sha && [forgeLink(first.suite, first.commit_sha), first.dirty && " with edits", " "],
    first.subject ?? first.label ?? first.file,
    small(
      places.size > 1 ? `${places.size} backends or hosts` : place(first),
      runs.length > 1 ? ` · ${counted(runs.length, "run")}: ` : " · run ",
      runs.slice(0, 4).map((run) => [runLink(run.run_id), " "]),
      runs.length > 4 && "… ",
      profiled && ["· ", link("profile", { id: profiled.run_id }, "profile")],
    ),
  );
}

// Sides that were chosen by a host or a setting are named by it.
function comparisonTitle(sides, first) {
  const terms = (side, other) => sides[side].split(",").filter((term) => !sides[other].split(",").includes(term));
  const [a, b] = [terms("a", "b"), terms("b", "a")];
  const isOfRuns = /^(?!.*=)|^(invocation_id|commit|commit_sha|ref|ab_side|run_id|input_id|label)=/;
  return [...a, ...b].some((term) => !isOfRuns.test(term)) ? `${a} → ${b}` : pairName(first.a, first.b);
}

pages.set("compare", async ({ a, b, series = "" }) => {
  if (!a || !b) return pages.get("comparisons")({});
  expectCharts();
  const data = await ask("compare", a, b);
  if (!data) return notWritten("comparison", "compare", a, b);
  const [summary] = data.summary.rows;
  const deltas = withTellingParams(data.deltas.rows);
  const runs = Object.groupBy(data.sides.rows, (run) => run.side);
  const hasProfiles = [runs.a, runs.b].every((side) => side.some((run) => run.op_count > 0));
  const focus = deltas.find((row) => row.series_id === series);
  const verdict = (name, title, detail) =>
    tile(count(summary[name]), title, detail, summary[name] ? name : "", address("compare", { a, b, verdict: name }));
  // A written site may have only the explanation of the whole comparison.
  const explained = async () => {
    const own = await ask("explanation", a, b, series);
    const name = own && focus && deltas.length > 1 && caseName({ ...focus, params: focus.telling });
    const whose = own ? name : "the whole comparison";
    const sections = explanationSections(own ?? (await ask("explanation", a, b, "")), { a, b });
    return [whose && note(`The cause below is that of ${whose}.`), sections];
  };
  return [
    section(
      h("h1", {}, comparisonTitle({ a, b }, { a: runs.a[0], b: runs.b[0] })),
      { ...data.summary, bare: true },
      h("div", { class: "halves" }, sideLine("A", runs.a, a), sideLine("B", runs.b, b)),
      deltas.length > 0 &&
        tiles(
          verdict("slower", "Slower", "beyond the noise"),
          verdict("faster", "Faster", "beyond the noise"),
          verdict("same", "Same", "within the noise"),
          verdict("unsure", "Unsure", "too little evidence"),
          summary.geomean_pct != null && tile(percent(summary.geomean_pct), "Geometric mean", "above zero is slower"),
        ),
    ),
    data.warnings.map((text) => warning(`Warning: ${text}.`)),
    deltas.length > 0
      ? deltasSection(data.deltas, { a, b })
      : note("Neither side has benchmark results, so nothing says whether a change is beyond the noise."),
    hasProfiles && later(explained(), waiting("Comparing the profiles…")),
    deltas.length > 0 && samplesSection(data.samples, deltas),
    note(
      !hasProfiles && "With a profile on both sides, this page also names what is behind the change. ",
      "In a terminal: ",
      command("compare", a, b),
    ),
  ];
});
