// The list of comparisons, and what other pages show of them.

const NEWEST_PAIRS = "The newest runs against the ones before";
const VERDICTS = new Map([
  ["slower", "slower"],
  ["faster", "faster"],
  ["unsure", "unsure"],
  ["same", "same"],
  ["only_a", "only in A"],
  ["only_b", "only in B"],
]);

async function loadPairs() {
  const data = await load(site.comparisons);
  return rows(data.pairs).map((pair, index) => ({ ...pair, ...data.compared[index], source: data.pairs }));
}

const sidesOf = (pair) => ({ a: pair.selector_a, b: pair.selector_b });
const pairAround = (step, pairs) =>
  pairs.find((pair) => pair.run_ids_a.includes(step.previous_run_id) && pair.run_ids_b.includes(step.run_id));

// By what tells the sides apart: the label, else the commit, else a run.
function sideName(pair, side) {
  const names = [
    (s) => pair[`label_${s}`],
    (s) => pair[`commit_${s}`] && shortCommit(pair[`commit_${s}`]) + (pair[`dirty_${s}`] ? "+edits" : ""),
  ];
  return names.find((name) => name("a") !== name("b"))?.(side) ?? `run ${pair[`run_ids_${side}`][0].slice(0, 8)}`;
}

const pairName = (pair) => `${sideName(pair, "a")} → ${sideName(pair, "b")}`;

function causeOf(pair) {
  const [named] = rows(pair.cause);
  return named ? `Cause: ${named.cause.replace(/(?<=^.{80}).{2,}/su, "…")}` : null;
}

function verdictBadges(pair) {
  const [summary] = rows(pair.summary);
  const badges = [...VERDICTS].map(
    ([verdict, name]) => summary[verdict] > 0 && [badge(verdict, `${count(summary[verdict])} ${name}`), " "],
  );
  return [badges, summary.from_samples > 0 && small("run-to-run noise is unknown")];
}

function pairsSection(title, pairs, atOnce) {
  const mean = (pair) => rows(pair.summary)[0].geomean_pct;
  const columns = [
    [
      "A → B",
      (pair) => [link("compare", sidesOf(pair), pairName(pair)), small(place({ ...pair, label: pair.label_b }))],
      "name",
    ],
    ["Verdicts", (pair) => [verdictBadges(pair), small(causeOf(pair))]],
    ["Mean slowdown", (pair) => mean(pair) != null && percent(mean(pair)), "number wide"],
    ["Measured", (pair) => day(pair.started_at), "number wide"],
  ];
  const sources = [pairs[0].source, ...pairs.flatMap((pair) => [pair.summary, pair.cause])];
  const rest = note("The site holds the most recent. Any two runs or commits: ", command("compare", "A", "B"));
  return section(title, { sources, before: allSteps }, table(columns, pairs, atOnce), rest);
}

pages.set("comparisons", async () => {
  const pairs = await loadPairs();
  const others = ["Any two runs or commits: ", command("compare", "A", "B")];
  if (!pairs.length)
    return notice(
      "There is nothing to compare yet",
      "It takes two ok runs of one suite, backend, host and device.",
      others,
    );
  const groups = [
    [NEWEST_PAIRS, pairs.filter((pair) => pair.is_newest)],
    ["Across a step", pairs.filter((pair) => !pair.is_newest)],
  ];
  return [
    heading("Comparisons", "Is a change real, and which op is behind it?"),
    groups.map(([title, group]) => group.length > 0 && pairsSection(title, group)),
  ];
});
