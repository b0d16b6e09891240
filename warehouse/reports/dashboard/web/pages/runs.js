// The list of runs, and one run with its results and logs.

function flowRunLink({ flow_run_id }) {
  const href = `${site.prefect_url}/runs/flow-run/${encodeURIComponent(flow_run_id)}`;
  return (
    flow_run_id && site.prefect_url && h("a", { class: "button", href, rel: "noreferrer" }, "Open or rerun in Prefect")
  );
}

function resultsSection(source, run) {
  const name = (row) => (run.status === "ok" ? caseLink(row, run.run_id) : caseName(row));
  const columns = [
    ["Benchmark", name, "name"],
    ["Value", (row) => quantity(row.value, row.unit), "number"],
    [
      "95% interval",
      (row) => row.low != null && `${quantity(row.low, row.unit)} to ${quantity(row.high, row.unit)}`,
      "number wide",
    ],
    ["Estimator", (row) => [row.estimator, row.n != null && ` of ${count(row.n)}`], "number wide"],
  ];
  const results = withTellingParamsFirst(rows(source));
  return results.length > 0 && section("Results", { sources: [source] }, table(columns, results, 20));
}

function logSections({ logs, skipped }, run) {
  const lines = rows(skipped);
  const columns = [
    ["Line", (row) => [row.source, row.line && `:${row.line}`], "name"],
    ["Why", (row) => row.message, "name"],
  ];
  const rest =
    run.skipped_count > lines.length &&
    note(
      `${lines.length} of ${count(run.skipped_count)}. All that were kept: `,
      sqlCommand(`FROM diagnostics WHERE run_id = ${sqlText(run.run_id)}`),
    );
  const cut = (log) =>
    log.is_cut && note(`This is the end of ${quantity(log.size, "B")}. The whole log: `, command("log", run.run_id));
  return [
    lines.length > 0 && section("Skipped or doubted lines", { sources: [skipped] }, table(columns, lines, 10), rest),
    logs.map((log) => section(`Log: ${log.source}`, {}, cut(log), h("pre", { class: "log", tabindex: 0 }, log.text))),
  ];
}

async function runDetails(files, run) {
  const [id, whole] = [run.run_id, command("log", run.run_id)];
  if (!files)
    return note(
      "The site has results and logs of recent runs only. For this one: ",
      sqlCommand(`FROM results WHERE run_id = ${sqlText(id)}`),
      " and ",
      whole,
    );
  const [results, logs] = await Promise.all([load(files.results), files.log && load(files.log)]);
  const absent = site.has_logs
    ? note("No log is kept with this run.")
    : note("Logs and error texts are in a site only with --logs. To see them: ", whole);
  return [resultsSection(results, run), logs && logSections(logs, run), !logs?.logs.length && absent];
}

pages.set("run", async ({ id = "" }) => {
  const [index, pairs] = await Promise.all([load(site.runs), loadPairs()]);
  const file = new Map(index.fields).get([...id].slice(0, 2).join(""));
  const source = file && (await load(file));
  const run = source && rows(source).find(({ run_id }) => run_id === id);
  if (!run) return notice("This run is not in the site", link("runs", {}, "Search the runs"));
  const actions = [
    flowRunLink(run),
    run.op_count > 0 && buttonLink("profile", { id }, "Op profile"),
    pairs
      .filter((pair) => [...pair.run_ids_a, ...pair.run_ids_b].includes(id))
      .map((pair) => buttonLink("compare", sidesOf(pair), `Compare ${pairName(pair)}`)),
  ]
    .flat()
    .filter(Boolean);
  const fields = [
    ["Status", badge(run.status)],
    ["Exit code", run.exit_code],
    ["Started", moment(run.started_at)],
    ["Took", quantity(run.duration_s, "s")],
    ["Commit", run.commit_sha && [commitText(run.commit_sha), run.dirty && " with edits"]],
    ["Branch", run.branch],
    ["Trigger", run.trigger],
    ["Device", [run.device, run.device_id].filter(Boolean).join(" ")],
    ["Matrix", settings(run.matrix)],
    ["Formats", run.formats.join(", ")],
    ["Run id", h("code", {}, id)],
    ["Flow run", run.flow_run_id && h("code", {}, run.flow_run_id)],
    ["Source", run.source],
    ...run.tags,
  ];
  return [
    heading(runName(run), place(run)),
    actions.length > 0 && h("div", { class: "row filters" }, actions),
    run.error && h("pre", { class: "warning" }, run.error),
    section(
      "About this run",
      { sources: [source] },
      facts(fields),
      run.flow_run_id &&
        !site.prefect_url &&
        note("For a link to the flow run, write the site with ", command("dashboard", "--prefect-url", "URL")),
    ),
    await runDetails(new Map(index.details).get(id), run),
  ];
});

pages.set("runs", async () => {
  const index = await load(site.runs);
  const source = await load(index.listed);
  const [runs, [total]] = [rows(source), rows(index.total)];
  if (!runs.length) return emptyWarehouse();
  const columns = [
    ["Run", (run) => [runLink(run.run_id), small(moment(run.started_at))], "tight"],
    ["Where", (run) => [place(run), small(run.label ?? run.file)], "name"],
    ["Commit", (run) => [commitText(run.commit_sha), small(run.branch)], "wide"],
    ["Results", (run) => count(run.result_count), "number wide"],
    ["Ops", (run) => count(run.op_count), "number wide"],
    ["Status", (run) => badge(run.status), "number"],
  ];
  const rest =
    total.runs > runs.length &&
    note(`The newest ${count(runs.length)} of ${count(total.runs)}. All: `, command("runs"));
  const textOf = (run) => [run.run_id, run.label, run.file, run.commit_sha, run.branch].join(" ");
  return [
    heading("Runs", "Newest first."),
    section(
      "All runs",
      { sources: [source, index.total] },
      rest,
      searchable(columns, runs, ["status", "suite", "backend", "host"], textOf),
    ),
  ];
});
