// From what size an accelerator beats the CPU.

const WINNERS = new Map([
  ["accelerator", "the accelerator wins"],
  ["cpu", "the CPU wins"],
  ["tie", "a tie"],
  ["too_few_samples", "too few samples to tell"],
]);
const curveName = (row) => [row.accelerator, settings(row.params)].filter(Boolean).join(", ");
const roughly = (elements) => `≈ ${count(Number(elements.toPrecision(3)))}`;

function breakEvenSpec(width, curves, points) {
  const values = points.map((point) => ({
    name: curveName(point),
    x: point.elements,
    y: point.speedup,
    is_clear: point.verdict === "accelerator" || point.verdict === "cpu",
    tip: `${times(point.speedup)} at ${point.size}: ${WINNERS.get(point.verdict)}\n${curveName(point)}: ${quantity(point.seconds, "s")}\nCPU${point.cpu_threads ? `, ${counted(point.cpu_threads, "thread")}` : ""}: ${quantity(point.cpu_s, "s")}`,
  }));
  const crossings = curves
    .filter((curve) => curve.crossover_elements)
    .sort((a, b) => b.crossover_elements - a.crossover_elements)
    .map((curve, index) => ({
      name: curveName(curve),
      x: curve.crossover_elements,
      text: roughly(curve.crossover_elements),
      down: 16 * index,
    }));
  const { x, y, color, shape } = curveChannels(width, "elements", values);
  return {
    height: 250,
    layer: [
      layer(values, { type: "line", strokeWidth: 2 }, { x, y, color }),
      parityLine(),
      layer(
        crossings,
        { type: "rule", strokeDash: [4, 3], strokeWidth: 1.5, y: { expr: "datum.down" }, y2: "height" },
        { x, color },
      ),
      layer(
        crossings,
        {
          type: "text",
          align: "right",
          baseline: "top",
          dx: -6,
          dy: { expr: "datum.down" },
          y: 0,
          fontWeight: "bold",
          fontSize: 12,
        },
        { x, color, text: { field: "text" } },
      ),
      layer(
        values,
        { type: "point", filled: true, size: 70 },
        { x, y, color, shape, tooltip: TIP, opacity: { condition: { test: "datum.is_clear", value: 1 }, value: 0.35 } },
      ),
    ],
  };
}

function kernelSection(data, curves) {
  const [{ kernel, run_id }] = curves;
  const run = data.runs.rows.find((one) => one.run_id === run_id);
  const names = new Set(curves.map(curveName));
  const points = data.points.rows.filter(
    (point) => point.run_id === run_id && point.kernel === kernel && point.speedup && names.has(curveName(point)),
  );
  const doubts = (curve) =>
    [
      !curve.monotonic && "a loss or a tie follows a win",
      curve.cases_too_few_samples > 0 && `${curve.cases_too_few_samples} with too few samples`,
      curve.cases_no_baseline > 0 && `${curve.cases_no_baseline} with no CPU time`,
    ]
      .filter(Boolean)
      .join("; ");
  const columns = [
    ["Accelerator", (curve) => [curveName(curve), small(doubts(curve))], "name"],
    [
      "Crossover",
      (curve) => (curve.crossover_elements ? h("b", {}, roughly(curve.crossover_elements)) : "none"),
      "number",
    ],
    ["Wins from", (curve) => count(curve.wins_from_elements) || "no size", "number"],
    ["Best", (curve) => times(curve.max_speedup), "number wide"],
  ];
  return section(
    [kernel, small(place({ ...run, device: null }), " · run ", runLink(run_id))],
    { sql: filteredSql(data.curves.sql, [], [], Object.entries({ run_id, kernel })) },
    chart("Speedup over the CPU by size", (width) => breakEvenSpec(width, curves, points)),
    table(columns, curves),
  );
}

pages.set("break-even", async (query) => {
  expectCharts();
  const data = await ask("crossovers", query.run ?? "");
  if (!data) return notWritten("size sweep", "break-even", query.run);
  const suiteOf = new Map(data.runs?.rows.map((run) => [run.run_id, run.suite]));
  const suites = [...new Set(suiteOf.values())];
  const chosen = query.suite ?? suites[0];
  const others = !query.run && ["These are each backend's newest runs. Any run: ", command("break-even", "RUN")];
  if (!suites.includes(chosen))
    return notice(
      "There is no size sweep to show here",
      "It takes one kernel timed at several sizes, on the CPU and on an accelerator.",
      others,
    );
  const curves = data.curves.rows.filter((curve) => suiteOf.get(curve.run_id) === chosen);
  const kernels = [...Map.groupBy(curves, (curve) => JSON.stringify([curve.run_id, curve.kernel])).values()];
  const options = suites.map((suite) => [suite, suite]);
  return [
    heading(
      "Break-even",
      "Speedup over the fastest CPU setting at each size. Above 1×, the accelerator is faster; the dashed line is the crossover.",
    ),
    suites.length > 1 && menu("suite", options, chosen, show),
    h(
      "div",
      { class: "halves" },
      kernels.map((own) => kernelSection(data, own)),
    ),
    note("A faint point is a tie, or has too few samples. ", others),
  ];
});
