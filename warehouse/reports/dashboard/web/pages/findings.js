// What investigations have found, a finding at a time.

const byFinding = (records) => [
  ...Map.groupBy(withTellingParams(records), (row) => row.finding_id + row.status).values(),
];

// The commit with its subject and author, or else the range.
function findingPlace({ suite, commit_sha, subject, author, good_sha, bad_sha, untested_shas, run_id }) {
  if (commit_sha)
    return [forgeLink(suite, commit_sha), " ", subject, author && h("span", { class: "soft" }, ` by ${author}`)];
  if (!good_sha || !bad_sha) return ["since run ", runLink(run_id)];
  if (good_sha === bad_sha) return ["at ", forgeLink(suite, bad_sha)];
  const among = untested_shas?.length > 0 && `, ${counted(untested_shas.length, "commit")}`;
  return ["between ", forgeLink(suite, good_sha), " and ", forgeLink(suite, bad_sha), among];
}

function findingArticle(found) {
  const [first] = found;
  const values = (row) => fromTo(quantity(row.value_before, row.unit), quantity(row.value_after, row.unit));
  const cause = (row) => row.cause && clamped(row.cause);
  const evidence = (row) => evidenceLink({ ...row, cause: null }, "Evidence");
  const change = (row) => [
    h("b", { class: row.status }, percent(row.delta_pct)),
    small(interval(row)),
    narrow(evidence(row)),
  ];
  const columns = [
    ["Benchmark", (row) => [caseLink(row, row.run_id), narrow(values(row)), narrow(cause(row))], "name"],
    ["Cause", cause, "name wide"],
    ["Value", values, "number wide"],
    ["Change", change, "number"],
    ["", evidence, "number wide"],
  ].filter(([title]) => title !== "Cause" || found.some((row) => row.cause));
  const reasons = [...new Set(found.map((row) => row.reason))].join(" ");
  return h(
    "article",
    { class: "finding" },
    h("h3", {}, badge(first.status), " ", findingPlace(first)),
    note(
      place(first),
      ` · found ${day(first.found_at)} · `,
      link("findings", { id: first.finding_id }, first.finding_id),
    ),
    table(columns, found, 5),
    note(reasons, first.fixed_sha && [" Undone at ", forgeLink(first.suite, first.fixed_sha), "."]),
    actionBar(first.suite, findingOffers(found)),
  );
}

pages.set("findings", async ({ id, status }) => {
  const { findings } = await ask("findings");
  if (!findings.rows.length)
    return notice("There are no findings yet", [
      command("investigate"),
      " confirms suspected slowdowns and finds their commits. Under ",
      command("serve"),
      " it follows every scheduled run.",
    ]);
  const conditions = Object.entries({ finding_id: id, status }).filter(([, value]) => value);
  const found = byFinding(findings.rows.filter((row) => conditions.every(([field, value]) => row[field] === value)));
  const statuses = [
    ["", "any status"],
    ...[...new Set(findings.rows.map((row) => row.status))].map((one) => [one, one]),
  ];
  const list = h("div", { class: "stack" });
  const more = h("button", { onclick: () => extend() }, "Show more");
  const extend = () => {
    list.append(...found.slice(list.children.length, list.children.length + 20).map(findingArticle));
    more.hidden = list.children.length === found.length;
  };
  extend();
  return [
    heading("Findings", "Each suspected slowdown, and what became of it. The open ones come first."),
    section(
      id ? `Finding ${id}` : "All findings",
      { sql: filteredSql(findings.sql, [], [], conditions) },
      id ? note(link("findings", {}, "Show all findings")) : menu("status", statuses, status, show),
      found.length ? [list, more] : note("Nothing matches."),
    ),
  ];
});
