// The lists of series and of steps.

const WHEN_STEPS_SHOW = "A step shows once a series has five commits or runs, two of them after the step.";
const stateOf = (step) => (step.is_accepted ? "accepted" : step.is_undone ? "undone" : "standing");

function comparisonLink(step, pairs, text) {
  const pair = pairAround(step, pairs);
  return pair && link("compare", sidesOf(pair), causeOf(pair) ?? text);
}

function stepColumns() {
  return [
    ["Since", (step) => [commitLink(step.run_id, step.commit_sha), small(day(step.stepped_at))], "tight"],
    ["Before it", (step) => commitLink(step.previous_run_id, step.previous_commit_sha), "tight wide"],
    [
      "Level",
      (step) => fromTo(quantity(step.value_before, step.unit), quantity(step.value_after, step.unit)),
      "number wide",
    ],
    [
      "Change",
      (step) => [
        h("b", { class: step.verdict }, percent(step.delta_pct)),
        small(step.verdict, stateOf(step) !== "standing" && `, ${stateOf(step)}`),
      ],
      "number",
    ],
    ["Confidence", (step) => confidence(step.confidence), "number wide"],
  ];
}

pages.set("changes", async () => {
  const [data, pairs] = await Promise.all([load(site.changes), loadPairs()]);
  const steps = withTellingParamsFirst(rows(data)).map((step) => ({ ...step, state: stateOf(step) }));
  if (!steps.length) return notice("No steps have been found", WHEN_STEPS_SHOW);
  const name = ["Benchmark", (step) => [caseLink(step, step.run_id), small(place(step)), small(step.note)], "name"];
  const fields = ["verdict", "state", "suite", "backend", "host", "metric"];
  return [
    heading("Changes", "Every lasting step in every series, newest commit first."),
    section(
      "Steps",
      { sources: [data], before: allSteps },
      searchable(
        [name, ...stepColumns(), ["", (step) => comparisonLink(step, pairs, "Compare"), "number wide"]],
        steps,
        fields,
        (step) => [caseName(step), step.commit_sha, step.run_id].join(" "),
      ),
    ),
  ];
});

pages.set("series", async () => {
  const data = await load(site.series);
  const series = withTellingParamsFirst(rows(data.series));
  if (!series.length)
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
    section(
      "All series",
      { sources: [data.series] },
      searchable(columns, series, ["suite", "backend", "host", "device", "metric"], caseName),
    ),
  ];
});
