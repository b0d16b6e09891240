// One comparison: its deltas, the ops behind them, and the samples.

const CATEGORIES = new Map([
  ["op", "Ops"],
  ["host", "Host ops"],
  ["kernel", "GPU kernels"],
  ["collective", "Collectives"],
  ["copy", "Copies"],
  ["function", "Functions"],
]);
const categoryName = (category) => CATEGORIES.get(category) ?? category;
const shapeOf = (row) => [row.dims, row.dtypes].filter(Boolean).join(" · ");

function deltasSection(source, deltas) {
  const reach =
    extent(
      deltas.flatMap((row) => [row.delta_pct, row.ci_low, row.ci_high].map((pct) => Math.min(Math.abs(pct), 200))),
    )[1] || 1;
  const reasons = new Set(deltas.map((row) => row.reason));
  const isPaired = (row) => row.runs_a > 0 && row.runs_b > 0;
  const columns = [
    [
      "Benchmark",
      (row) => [
        caseLink({ ...row, series_id: row.series_id_b ?? row.series_id_a }),
        reasons.size > 1 && small(row.reason),
      ],
      "name",
    ],
    ["A", (row) => quantity(row.value_a, row.unit), "number wide"],
    ["B", (row) => quantity(row.value_b, row.unit), "number wide"],
    ["95% interval", (row) => intervalMark(row, reach), "drawing wide"],
    [
      "Change",
      (row) =>
        isPaired(row) && [
          h("b", { class: row.verdict }, percent(row.delta_pct)),
          row.ci_low != null && small(`${percent(row.ci_low)} to ${percent(row.ci_high)}`),
        ],
      "number",
    ],
    ["Verdict", (row) => badge(row.verdict, VERDICTS.get(row.verdict)), "number"],
  ];
  return section(
    "Benchmarks",
    { sources: [source] },
    searchable(columns, deltas, ["verdict", "metric"], caseName, 12),
    reasons.size === 1 && note(`Reason: ${deltas[0].reason}.`),
  );
}

function opsOfCategory(ops, pair) {
  // Every row has its category's totals.
  const [largest] = ops;
  const path = (op) =>
    op.kernels_a &&
    op.kernels_b &&
    op.kernels_a !== op.kernels_b &&
    small(`new code path: ${op.kernels_a} → ${op.kernels_b}`);
  const columns = [
    ["Op", (op) => [opName(op.op), small(shapeOf(op)), path(op)], "name"],
    ["Calls", (op) => fromTo(count(op.count_a), count(op.count_b)), "number wide"],
    ["Typical call", (op) => fromTo(micros(op.typical_usec_a), micros(op.typical_usec_b)), "number wide"],
    ["", (op) => divergingBar(op.cause_usec / Math.abs(largest.cause_usec)), "drawing"],
    ["Change", (op) => [h("b", {}, signedMicros(op.cause_usec)), small(`${share(op.cause_pct)} of it`)], "number"],
  ];
  const causes = ops.filter((op) => op.is_cause);
  return [
    h(
      "p",
      {},
      h(
        "b",
        {},
        `${categoryName(largest.category)}: ${micros(largest.category_usec_a)} → ${micros(largest.category_usec_b)} a run (${percent(largest.category_delta_pct)}). `,
      ),
      `${signedMicros(largest.category_speed_usec)} is from the speed of calls, and ${signedMicros(largest.category_calls_usec)} from their number.`,
    ),
    causes.length > 0 && table(columns, causes),
    note(
      causes.length === 0 && "None of these explains a change. ",
      Math.abs(largest.common_pct) > 0.5 && `The calls of all ops changed alike by ${percent(largest.common_pct)}. `,
      Boolean(largest.between_ops_usec) &&
        `In batches but outside their ops: ${signedMicros(largest.between_ops_usec)}. `,
      "Every group: ",
      command("profile", pair.selector_a, "--compare", pair.selector_b),
    ),
  ];
}

function samplesSpec(delta, samples) {
  const [scale, unit] = fitting(delta.value_b ?? delta.value_a, delta.unit);
  const runs = ["a", "b"].flatMap((side) =>
    samples
      .filter((row) => row.series_id === delta[`series_id_${side}`] && delta[`run_ids_${side}`].includes(row.run_id))
      .map((row) => ({
        ...row,
        lane: `${side.toUpperCase()}  ${row.run_id.slice(0, 8)}`,
        tone: side === "a" ? colour("neutral") : palette()[0],
      })),
  );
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
    height: runs.length * (runs.length > 4 ? 28 : 48),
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

function samplesSection(source, deltas) {
  const samples = rows(source);
  const draw = (delta) => chart("The samples of each run", () => samplesSpec(delta, samples));
  return section(
    "Samples",
    { sources: [source] },
    chooser("series", deltas, (row) => row.series_id_b ?? row.series_id_a, caseName, draw),
    note(
      "A dot is a run's value, with its 95% interval where known. Where samples were kept, the box is their middle half, and the ticks are up to 50 of them, evenly spaced from least to greatest.",
    ),
  );
}

pages.set("compare", async ({ a = "A", b = "B" }) => {
  const pair = (await loadPairs()).find((one) => one.selector_a === a && one.selector_b === b);
  if (!pair)
    return notice("This comparison is not in the site", [
      "Only the most recent are. For this one: ",
      command("compare", a, b),
    ]);
  const [data, profiles] = await Promise.all([load(pair.file), load(site.profiles)]);
  const [summary] = rows(pair.summary);
  const order = [...VERDICTS.keys()];
  const deltas = withTellingParamsFirst(rows(data.deltas)).sort(
    (x, y) =>
      y.is_primary - x.is_primary ||
      order.indexOf(x.verdict) - order.indexOf(y.verdict) ||
      Math.abs(y.delta_pct) - Math.abs(x.delta_pct),
  );
  const side = (name) => [
    h("b", {}, name.toUpperCase()),
    pair[`run_ids_${name}`].map((id) => [
      " ",
      runLink(id),
      new Map(profiles.files).has(id) && [" (", link("profile", { id }, "profile"), ")"],
    ]),
  ];
  const ops = [...Map.groupBy(rows(data.ops), (op) => op.category).values()];
  const [named] = rows(pair.cause);
  const verdict = (name, title) =>
    tile(
      count(summary[name]),
      title,
      name === "unsure" ? "too little evidence" : `${name === "same" ? "within" : "beyond"} the noise`,
      summary[name] ? name : "",
    );
  return [
    section(
      heading(pairName(pair), place({ ...pair, label: pair.label_b }), " · ", side("a"), " · ", side("b")),
      { sources: [pair.summary], bare: true },
      deltas.length > 0 &&
        tiles(
          verdict("slower", "Slower"),
          verdict("faster", "Faster"),
          verdict("same", "Same"),
          verdict("unsure", "Unsure"),
          summary.geomean_pct != null && tile(percent(summary.geomean_pct), "Geometric mean", "above zero is slower"),
        ),
    ),
    data.warnings.map((warning) => h("p", { class: "warning" }, `Warning: ${warning}.`)),
    deltas.length > 0
      ? deltasSection(data.deltas, deltas)
      : note("Neither side has benchmark results, so nothing says whether a change is beyond the noise."),
    (ops.length > 0 || named) &&
      section(
        `The ${ops.length ? "ops" : "function"} behind the change`,
        { sources: [pair.cause, data.ops] },
        named && h("p", {}, h("b", {}, `Cause: ${named.cause}`), `, with ${share(named.cause_pct)} of the change.`),
        ops.map((group) => opsOfCategory(group, pair)),
      ),
    deltas.length > 0 && samplesSection(data.samples, deltas),
    note(
      !ops.length && !named && "With an op profile on both sides, this page also names the ops behind the change. ",
      "In a terminal: ",
      command("compare", a, b),
    ),
  ];
});
