// The morning: findings, last night's suspects, steps, what failed, and what has gone quiet.

const FINDINGS_AT_ONCE = 8;

function emptyWarehouse() {
  return notice(
    "Nothing has been measured yet",
    [command("demo"), " shows the whole product on sample data."],
    [command("ingest", "FILE"), " lands a log or a result file that you already have."],
    [command("init"), " and then ", command("run"), " measure your own project."],
    isLive ? "Then reload this page." : ["Then write this site again with ", command("dashboard"), "."],
  );
}

function openFindings(panel) {
  const found = byFinding(panel.rows);
  const rest = found.length > FINDINGS_AT_ONCE && note(link("findings", {}, `Show all ${count(found.length)}`));
  return found.length > 0 && section("Findings", panel, found.slice(0, FINDINGS_AT_ONCE).map(findingArticle), rest);
}

function suspectsSection(panel) {
  const values = (row) => fromTo(quantity(row.value_a, row.unit), quantity(row.value_b, row.unit));
  const columns = [
    ["Benchmark", (row) => [caseLink(row, row.run_id), small(place(row)), narrow(values(row))], "name"],
    ["Measured", (row) => [commitLink(row.run_id, row.commit_sha), small(day(row.started_at))], "tight wide"],
    ["Value", values, "number wide"],
    ["Change", (row) => [h("b", { class: "slower" }, percent(row.delta_pct)), small(evidenceLink(row))], "number"],
  ];
  return (
    panel.rows.length > 0 &&
    section(
      "Suspects in the newest runs",
      panel,
      table(columns, withTellingParams(panel.rows), 5),
      note("Slower than the run before, which may be noise. ", command("investigate"), " confirms or dismisses them."),
    )
  );
}

function stepCard(step, causes) {
  const { verdict, value_before: before, value_after: after } = step;
  const at = step.commit_sha ? { commit_sha: step.commit_sha } : { run_id: step.run_id };
  const others =
    step.steps_at_commit > 1 &&
    link("changes", { ...STANDING, ...at, verdict }, `${count(step.steps_at_commit)} ${verdict} at this commit`);
  const evidence = causes.then((known) => evidenceLink(withCause(step, known)));
  return h(
    "article",
    { class: "card" },
    h("header", {}, h("h3", {}, caseLink(step, step.run_id)), h("b", { class: verdict }, percent(step.delta_pct))),
    small(place(step)),
    h(
      "a",
      { href: address("trend", { id: step.series_id, run: step.run_id }), "aria-label": "The whole series" },
      sparkline([...step.leading_up, ...step.following], { index: step.leading_up.length, before, after, verdict }),
    ),
    h(
      "div",
      { class: "row" },
      h("span", {}, fromTo(quantity(before, step.unit), quantity(after, step.unit))),
      small(`confidence ${confidence(step.confidence)}`),
    ),
    small(
      step.commit_sha ? "since " : "since run ",
      commitLink(step.run_id, step.commit_sha),
      `, ${day(step.stepped_at)}`,
    ),
    h("div", { class: "row cause" }, later(evidence, evidenceLink(step)), others),
  );
}

const stepsInAll = (cards, verdict) => cards.rows.find((step) => step.verdict === verdict)?.steps_in_all ?? 0;

function stepCards(verdict, title, cards, causes) {
  const steps = cards.rows.filter((step) => step.verdict === verdict);
  const rest =
    stepsInAll(cards, verdict) > steps.length &&
    note(
      `${steps.length} of ${count(stepsInAll(cards, verdict))}: the newest, and at most three a commit. `,
      link("changes", { ...STANDING, verdict }, "Show them all"),
    );
  const drawn = steps.map((step) => stepCard(step, causes));
  const sql = filteredSql(cards.sql, [], [], [["verdict", verdict]]);
  return steps.length > 0 && section(title, { sql, bare: true }, h("div", { class: "cards" }, drawn), rest);
}

function stepSections({ cards, states }) {
  const causes = causesFor(withTellingParams(cards.rows));
  const closed = states.rows
    .filter(({ state }) => state !== "standing")
    .map((row) => `${count(row.steps)} ${row.state}`);
  return [
    stepCards("slower", "What got slower", cards, causes),
    stepCards("faster", "What got faster", cards, causes),
    note(
      `A step is a lasting change; these are in primary metrics. ${WHEN_STEPS_SHOW} `,
      closed.length > 0 && [link("changes", {}, "Changes"), ` also has ${closed.join(" and ")}.`],
    ),
  ];
}

function failedRuns(data) {
  const [{ failed }] = data.counts.rows;
  const runs = data.failures.rows;
  const columns = [
    ["Run", (run) => [runLink(run.run_id), small(day(run.started_at))], "tight"],
    ["Where and why", (run) => [place(run), small(clamped(run.error))], "name"],
    ["Status", (run) => [badge(run.status), run.has_recovered && small("recovered")], "number"],
  ];
  const rest =
    failed > runs.length &&
    note(
      `${runs.length} of ${count(failed)}; those still failing come first. All: `,
      sqlCommand("FROM runs WHERE status <> 'ok'"),
    );
  return section("Failed runs", data.failures, runs.length ? table(columns, runs) : note("No run has failed."), rest);
}

// By the reader's clock: a site that nothing rebuilds any more must not look healthy.
const isOverdue = ({ due_by }) => due_by != null && due_by * 1000 < Date.now();

function reporting(data) {
  const all = data.reporting.rows;
  const columns = [
    ["Suite", (row) => link("runs", { suite: row.suite, backend: row.backend, host: row.host }, place(row)), "name"],
    [
      "Last ok run",
      (row) => [
        moment(row.reported_at) || "never",
        row.usual_gap_s && small(`usually every ${lasting(row.usual_gap_s)}`),
      ],
      "tight",
    ],
    [
      "State",
      (row) =>
        isOverdue(row)
          ? [badge("unsure", "stopped"), small(`${lasting(Date.now() / 1000 - row.reported_at)} ago`)]
          : badge(row.newest_status),
      "number",
    ],
  ];
  return section(
    "Suites",
    data.reporting,
    table(columns, [...all.filter(isOverdue), ...all.filter((row) => !isOverdue(row))], 8),
  );
}

pages.set("", async () => {
  const data = await ask("overview");
  const [counts] = data.counts.rows;
  if (!counts.runs) return emptyWarehouse();
  const [suspects, standing] = [ask("suspects").then((answer) => answer.suspects), ask("standing")];
  const stopped = data.reporting.rows.filter(isOverdue);
  const figure = (value, name, detail, tone, href) => tile(count(value), name, detail, value ? tone : "", href);
  const awaited = (value, name, ...more) =>
    later(
      value.then(
        (known) => figure(known, name, ...more),
        () => null,
      ),
      tile("…", name, more[0]),
    );
  const slower = standing.then(({ cards }) => stepsInAll(cards, "slower"));
  const suspected = suspects.then(({ rows }) => rows.length);
  const health = h("div", { class: "halves" }, failedRuns(data), reporting(data));
  const isAiling = counts.still_failing + stopped.length > 0;
  return [
    section(
      heading("Overview", `${counted(counts.runs, "run")} in ${counted(counts.suites, "suite")}`),
      { ...data.counts, bare: true },
      tiles(
        figure(byFinding(data.findings.rows).length, "Findings", "still open", "slower", address("findings")),
        awaited(suspected, "Suspects", "in the newest runs", "unsure"),
        awaited(
          slower,
          "Slower",
          "steps that still stand",
          "slower",
          address("changes", { ...STANDING, verdict: "slower" }),
        ),
        figure(counts.still_failing, "Still failing", `of ${counted(counts.failed, "failed run")}`, "failed"),
        figure(stopped.length, "Stopped reporting", "overdue for a run", "unsure"),
      ),
    ),
    openFindings(data.findings),
    later(suspects.then(suspectsSection)),
    isAiling && health,
    later(standing.then(stepSections), waiting(SEARCHING)),
    !isAiling && health,
  ];
});
