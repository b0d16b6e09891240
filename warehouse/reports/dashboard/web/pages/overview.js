// What got slower, what got faster, what failed, and what has gone quiet.

const allSteps = () => load(site.steps_sql);

function emptyWarehouse() {
  return notice(
    "Nothing has been measured yet",
    [command("demo"), " shows the whole product on sample data."],
    [command("ingest", "FILE"), " lands a log or a result file that you already have."],
    [command("init"), " and then ", command("run"), " measure your own project."],
    ["Then write this site again with ", command("dashboard"), "."],
  );
}

// Unrelated files that were ingested one after the other.
function isDisjoint(pair) {
  const [summary] = rows(pair.summary);
  return !summary.judged && !summary.unsure && summary.only_a > 0 && summary.only_b > 0;
}

function isAlarming(pair) {
  const [summary] = rows(pair.summary);
  return summary.slower > 0 && !summary.from_samples;
}

function stepCard(step, pairs) {
  const shape = {
    index: step.leading_up.length,
    before: step.value_before,
    after: step.value_after,
    verdict: step.verdict,
  };
  const trend = { id: step.series_id, run: step.run_id };
  const others =
    step.steps_at_commit > 1 &&
    link(
      "changes",
      { q: step.commit_sha ?? step.run_id, verdict: step.verdict },
      `${count(step.steps_at_commit)} ${step.verdict} at this commit`,
    );
  const cause = comparisonLink(step, pairs, "Compare the two sides");
  return h(
    "article",
    { class: "card" },
    h("header", {}, h("h3", {}, caseLink(step, step.run_id)), h("b", { class: step.verdict }, percent(step.delta_pct))),
    small(place(step)),
    h(
      "a",
      { href: address("trend", trend), "aria-label": "The whole series" },
      sparkline([...step.leading_up, ...step.following], shape),
    ),
    h(
      "div",
      { class: "row" },
      h("span", {}, fromTo(quantity(step.value_before, step.unit), quantity(step.value_after, step.unit))),
      small(`confidence ${confidence(step.confidence)}`),
    ),
    small(step.commit_sha ? "since " : "since run ", commitLink(step.run_id, step.commit_sha), `, ${day(step.stepped_at)}`),
    (cause || others) && h("div", { class: "row cause" }, cause, others),
  );
}

function stepCards(verdict, title, data, pairs) {
  const [counts] = rows(data.counts);
  const steps = rows(data.cards).filter((step) => step.verdict === verdict);
  if (!steps.length) return null;
  const rest =
    counts[verdict] > steps.length &&
    note(
      `${steps.length} of ${count(counts[verdict])}: the newest, and at most three a commit. `,
      link("changes", { verdict, state: "standing" }, "Show them all"),
    );
  return section(
    title,
    { sources: [data.cards], before: allSteps, bare: true },
    h(
      "div",
      { class: "cards" },
      steps.map((step) => stepCard(step, pairs)),
    ),
    rest,
  );
}

function failedRuns(data) {
  const [{ failed }] = rows(data.counts);
  const runs = rows(data.failures);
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
  return section(
    "Failed runs",
    { sources: [data.failures] },
    runs.length ? table(columns, runs) : note("No run has failed."),
    rest,
  );
}

// By the reader's clock: a site that nothing rebuilds any more must not look healthy.
const isOverdue = ({ due_by }) => due_by != null && due_by * 1000 < Date.now();

function reporting(data) {
  const all = rows(data.reporting);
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
    { sources: [data.reporting] },
    table(columns, [...all.filter(isOverdue), ...all.filter((row) => !isOverdue(row))], 8),
  );
}

pages.set("", async () => {
  const [data, pairs] = await Promise.all([load(site.overview), loadPairs()]);
  const [counts] = rows(data.counts);
  if (!counts.runs) return emptyWarehouse();
  const stopped = rows(data.reporting).filter(isOverdue);
  const figure = (value, name, detail, tone) => tile(count(value), name, detail, value ? tone : "");
  const newest = pairs.filter((pair) => pair.is_newest && !isDisjoint(pair));
  const newestSection =
    newest.length > 0 &&
    pairsSection(NEWEST_PAIRS, [...newest.filter(isAlarming), ...newest.filter((pair) => !isAlarming(pair))], 4);
  // A slowdown in the last run is not a step yet.
  const isUrgent = newest.some(isAlarming);
  const health = h("div", { class: "halves" }, failedRuns(data), reporting(data));
  const isAiling = counts.still_failing + stopped.length > 0;
  return [
    section(
      heading("Overview", `${counted(counts.runs, "run")} in ${counted(counts.suites, "suite")}`),
      { sources: [data.counts, data.reporting], before: allSteps, bare: true },
      tiles(
        figure(counts.slower, "Slower", "steps that still stand", "slower"),
        figure(counts.faster, "Faster", "steps that still stand", "faster"),
        figure(counts.still_failing, "Still failing", `of ${counted(counts.failed, "failed run")}`, "failed"),
        figure(stopped.length, "Stopped reporting", "overdue for a run", "unsure"),
      ),
    ),
    isUrgent && newestSection,
    stepCards("slower", "What got slower", data, pairs),
    isAiling && health,
    stepCards("faster", "What got faster", data, pairs),
    note(
      `A step is a lasting change; these are in primary metrics. ${WHEN_STEPS_SHOW} `,
      counts.accepted + counts.undone > 0 && [
        link("changes", {}, "Changes"),
        ` also has ${count(counts.accepted)} accepted and ${count(counts.undone)} undone.`,
      ],
    ),
    !isUrgent && newestSection,
    !isAiling && health,
  ];
});
