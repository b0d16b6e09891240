// The list of runs, and one run with its results and logs.

// The start of an id stands for the run if no other has it, as on the command line.
async function wholeRunId(start) {
  if (start.length >= 16 || start.length < 4) return start;
  const ids = (await ask("runs")).runs.rows.map((run) => run.run_id).filter((id) => id.startsWith(start));
  if (ids.length > 1 && !ids.includes(start))
    throw new Refusal(`${start} could mean ${ids.slice(0, 5).join(" or ")}. Write more of it.`);
  return ids.length === 1 ? ids[0] : start;
}

function resultsSection(panel, run) {
  const columns = [
    ["Benchmark", (row) => caseLink(row, run.run_id, run.status === "ok"), "name"],
    ["Value", (row) => quantity(row.value, row.unit), "number"],
    [
      "95% interval",
      (row) => row.low != null && `${quantity(row.low, row.unit)} to ${quantity(row.high, row.unit)}`,
      "number wide",
    ],
    ["Estimator", (row) => [row.estimator, row.n != null && ` of ${count(row.n)}`], "number wide"],
  ];
  const results = withTellingParams(panel.rows);
  const rest =
    panel.sql.includes(`<= ${results.length}\n`) &&
    note(`A written site has the first ${count(results.length)}. All: `, allResults(run));
  return results.length > 0 && section("Results", panel, table(columns, results, 20), rest);
}

const allResults = (run) => sqlCommand(`FROM results WHERE run_id = ${sqlText(run.run_id)}`);
const ERROR_LINE = /^(?!.*\b(0|no) (errors?|failed)\b).*(error\b[:[]|Error\b|\b(panicked|fatal|FAILED|Killed|fault)\b)/;

// The log of a failed run opens at its last error, or else at its end.
function logText(log, run) {
  const lines = log.text.split("\n");
  const at = run.status === "ok" ? -1 : lines.findLastIndex((line) => ERROR_LINE.test(line));
  const marked = at >= 0 && h("mark", {}, lines[at]);
  const [before, after] = [[...lines.slice(0, at), ""].join("\n"), ["", ...lines.slice(at + 1)].join("\n")];
  const text = h("pre", { class: "log", tabindex: 0 }, marked ? [before, marked, after] : log.text);
  const onceShown = new ResizeObserver(() => {
    text.scrollTop = marked ? marked.offsetTop - 0.7 * text.clientHeight : text.scrollHeight;
    if (text.clientHeight) onceShown.disconnect();
  });
  if (run.status !== "ok") onceShown.observe(text);
  return text;
}

function skippedSection(panel, run) {
  const columns = [
    ["Line", (row) => [row.source, row.line && `:${row.line}`], "name"],
    ["Why", (row) => row.message, "name"],
  ];
  const rest =
    run.skipped_count > panel.rows.length &&
    note(
      `${panel.rows.length} of ${count(run.skipped_count)}. All that were kept: `,
      sqlCommand(`FROM diagnostics WHERE run_id = ${sqlText(run.run_id)}`),
    );
  return panel.rows.length > 0 && section("Skipped or doubted lines", panel, table(columns, panel.rows, 10), rest);
}

function logSections(details, run) {
  const whole = command("log", run.run_id);
  if (!site.has_logs) return note("Logs and error texts are in a written site only with --logs. To see them: ", whole);
  const cut = (log) => log.is_cut && note(`This is the end of ${quantity(log.size, "B")}. The whole log: `, whole);
  const logs = details.logs.map((log) => section(`Log: ${log.source}`, {}, cut(log), logText(log, run)));
  return logs.length ? logs : note("No log is kept with this run.");
}

function aboutRun(panel, run) {
  const commit = [
    forgeLink(run.suite, run.commit_sha),
    run.dirty && " with edits",
    small(run.subject),
    small(run.author),
  ];
  const fields = [
    ["Status", badge(run.status)],
    ["Exit code", run.exit_code],
    ["Started", moment(run.started_at)],
    ["Took", quantity(run.duration_s, "s")],
    ["Commit", run.commit_sha && commit],
    ["Branch", run.branch],
    ["Trigger", run.trigger],
    ["Device", [run.device, run.device_id].filter(Boolean).join(" ")],
    ["Matrix", settings(run.matrix)],
    ["Formats", run.formats.join(", ")],
    ["Run id", h("code", {}, run.run_id)],
    ["Flow run", run.flow_run_id && h("code", {}, run.flow_run_id)],
    ["Source", run.source],
    ...run.tags,
  ];
  const unlinked = run.flow_run_id && !site.prefect_url;
  const hint = unlinked && note("For a link to the flow run, use ", command("dashboard", "--prefect-url", "URL"));
  return section("About this run", panel, facts(fields), hint);
}

pages.set("run", async (query) => {
  const id = await wholeRunId(query.id ?? "");
  const [data, details] = await Promise.all([ask("run", id), ask("details", id)]);
  if (!data) return notice("There is no such run", link("runs", {}, "Search the runs"));
  const [run] = data.run.rows;
  const isOk = run.status === "ok";
  const results = details ? withTellingParams(details.results.rows) : [];
  const varied = new Set([...run.matrix, ...results.flatMap((row) => row.telling)].map(([key]) => key));
  const sweep = { of: selectorOf(run), by: isLive && run.matrix.length === 0 && varied.size === 1 && [...varied][0] };
  const links = [
    isOk && run.op_count > 0 && buttonLink("profile", { id }, "Profile"),
    isOk && isLive && buttonLink("comparisons", { kind: "run", suite: run.suite, b: id }, "Compare with…"),
    isOk && varied.size > 0 && buttonLink("sweep", sweep, "Rank the settings"),
    flowRunLink(run),
  ];
  const logs = details && logSections(details, run);
  return [
    heading(runName(run), place(run), run.commit_sha && [" · commit ", commitText(run.commit_sha)]),
    actionBar(run.suite, [run.trigger !== "ingest" && rerunOffer(run, run)], links),
    run.error && h("pre", { class: "warning" }, run.error),
    !isOk && logs,
    aboutRun(data.run, run),
    details
      ? [resultsSection(details.results, run), details.skipped && skippedSection(details.skipped, run), isOk && logs]
      : note(
          "A written site has recent runs' results only. For this one: ",
          allResults(run),
          " and ",
          command("log", id),
        ),
  ];
});

pages.set("runs", async () => {
  const { runs } = await ask("runs");
  if (!runs.rows.length) return emptyWarehouse();
  const columns = [
    ["Run", (run) => [runLink(run.run_id), small(moment(run.started_at))], "tight"],
    ["Where", (run) => [place(run), small(run.label ?? run.file), narrow(commitText(run.commit_sha))], "name"],
    ["Commit", (run) => [commitText(run.commit_sha), small(run.branch)], "wide"],
    ["Results", (run) => count(run.result_count), "number wide"],
    ["Ops", (run) => count(run.op_count), "number wide"],
    ["Status", (run) => badge(run.status), "number"],
  ];
  const filters = {
    texts: ["run_id", "label", "file", "commit_sha", "branch"],
    menus: ["status", "suite", "backend", "host", "trigger"],
  };
  return [heading("Runs", "Newest first."), listSection("All runs", runs, columns, filters)];
});
