// The lists of series and of steps.

const WHEN_STEPS_SHOW = "A step shows once a series has five commits or runs, two of them after the step.";
const SEARCHING = "Searching the history for steps…";
// The filters of Changes that give the steps which the overview counts.
const STANDING = { state: "standing", metrics: "primary" };

// Leads from a step, a suspect or a finding to the comparison of its two sides.
const evidenceLink = ({ selector_a: a, selector_b: b, series_id: series, cause }, text = "Compare") =>
  a && link("compare", { a, b, series }, cause ? `Cause: ${cause.replace(/(?<=^.{80}).{2,}/su, "…")}` : text);

// The causes that only a comparison of profiles can name, by the ids of a step's series and run.
async function causesFor(steps) {
  const { causes = [] } = steps.some((step) => step.has_profiles && !step.cause) ? await ask("causes") : {};
  return new Map(causes.map(([series_id, run_id, cause]) => [series_id + run_id, cause]));
}

const withCause = (step, causes) => ({ ...step, cause: step.cause ?? causes.get(step.series_id + step.run_id) });

function panelWithCauses(panel, causes) {
  const known = `map(${sqlList([...causes.keys()])}, ${sqlList([...causes.values()])})[series_id || run_id]`;
  const sql = causes.size ? `SELECT * REPLACE (coalesce(cause, ${known}) AS cause)\n${panel.sql}` : panel.sql;
  return { sql, rows: panel.rows.map((step) => withCause(step, causes)) };
}

function stepColumns() {
  const change = (step) => [
    h("b", { class: step.verdict }, percent(step.delta_pct)),
    small(step.verdict, step.state !== "standing" && `, ${step.state}`),
  ];
  return [
    ["Since", (step) => [commitLink(step.run_id, step.commit_sha), small(day(step.stepped_at))], "tight"],
    ["Before it", (step) => commitLink(step.previous_run_id, step.previous_commit_sha), "tight wide"],
    [
      "Level",
      (step) => fromTo(quantity(step.value_before, step.unit), quantity(step.value_after, step.unit)),
      "number wide",
    ],
    ["Change", change, "number"],
    ["Confidence", (step) => confidence(step.confidence), "number wide"],
  ];
}

function stepsSection({ steps }) {
  if (!withTellingParams(steps.rows).length) return notice("No steps have been found", WHEN_STEPS_SHOW);
  const name = (step) => [
    caseLink(step, step.run_id),
    small(place(step)),
    small(step.note),
    narrow(evidenceLink(step)),
  ];
  const columns = [["Benchmark", name, "name"], ...stepColumns(), ["", (step) => evidenceLink(step), "name last wide"]];
  return listSection("Steps", steps, columns, {
    texts: ["benchmark", "params", "variant", "metric", "commit_sha", "run_id", "cause", "note"],
    menus: ["verdict", "state", "suite", "backend", "host", "metrics"],
    linked: ["commit_sha", "run_id", "metric"],
    replaced: causesFor(steps.rows).then((causes) => panelWithCauses(steps, causes)),
  });
}

pages.set("changes", async () => [
  heading("Changes", "Every lasting step in every series, newest commit first."),
  later(ask("changes").then(stepsSection), waiting(SEARCHING)),
]);

pages.set("series", async () => {
  const { series } = await ask("series");
  if (!withTellingParams(series.rows).length)
    return notice(
      "There are no series yet",
      "A series is one benchmark's results over time. No ok run has results so far.",
    );
  const columns = [
    ["Benchmark", (row) => [caseLink(row), small(place(row))], "name"],
    ["Last 30 runs", (row) => row.recent.length > 1 && sparkline(row.recent), "drawing"],
    ["Latest", (row) => quantity(row.latest, row.unit), "number"],
    ["Runs", (row) => count(row.runs), "number wide"],
    ["Last measured", (row) => day(row.measured_at), "number wide"],
  ];
  return [
    heading("Series", "One benchmark with its settings, on one backend, host and device, over time."),
    listSection("All series", series, columns, {
      texts: ["benchmark", "params", "variant"],
      menus: ["suite", "backend", "host", "device", "metric"],
    }),
  ];
});
