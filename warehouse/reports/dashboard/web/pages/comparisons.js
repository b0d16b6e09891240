// Chooses the two sides of a comparison, and lists the recent ones.

const KINDS = [
  ["commit", "Two commits"],
  ["run", "Two runs"],
  ["host", "Two hosts"],
  ["backend", "Two backends"],
  ["setting", "Two settings"],
  ["selector", "Any two selectors"],
];
const MOST_OPTIONS = 3000;

// Two runs by their commits and labels, or else by their ids.
function pairName(a, b, withLabels = true) {
  const commit = (run) => run.commit_sha && shortCommit(run.commit_sha) + (run.dirty ? "+edits" : "");
  const label = (run) => withLabels && (run.label ?? run.file);
  const parts = [commit(a) !== commit(b) && commit, label(a) !== label(b) && label].filter(Boolean);
  const name = (run) =>
    parts
      .map((part) => part(run))
      .filter(Boolean)
      .join(" ") || `run ${run.run_id.slice(0, 8)}`;
  return `${name(a)} → ${name(b)}`;
}

const pairSide = (pair, side) => ({
  run_id: pair[`run_id_${side}`],
  commit_sha: pair[`commit_${side}`],
  label: pair[`label_${side}`],
  dirty: pair[`dirty_${side}`],
});

async function sideInputs({ kind, suite, a, b }) {
  const typed = (value, placeholder) => h("input", { type: "text", required: "", value, placeholder });
  if (kind === "selector") return { inputs: [typed(a, "ref=main,backend=rust"), typed(b, "latest")] };
  const bySuite = Map.groupBy((await ask("choices", kind)).choices.rows, (row) => row.suite);
  const suites = [...bySuite.keys()].filter((name) => bySuite.get(name).length > 1);
  const newest = (name) => bySuite.get(name)[0].happened_at;
  const chosen = suites.includes(suite) ? suite : suites.toSorted((x, y) => newest(y) - newest(x))[0];
  if (!chosen) return {};
  const text = (row) => [shortCommit(row.name), row.happened_at && kind !== "host" && day(row.happened_at), row.about];
  const offered = bySuite.get(chosen).filter((row, at) => at < MOST_OPTIONS || [a, b].includes(row.selector));
  const options = offered.map((row) => [row.selector, text(row).filter(Boolean).join("  ")]);
  const at = Math.max(
    kind === "setting" ? 1 : 0,
    offered.findIndex((row) => row.selector === b),
  );
  const [first, second] = [options[kind === "setting" ? at - 1 : at + 1] ?? options[at - 1], options[at]];
  const suiteOptions = suites.map((name) => [name, name]);
  return {
    inputs: [select("A", options, a ?? first[0]), select("B", options, b ?? second[0])],
    suiteMenu: suites.length > 1 && menu("suite", suiteOptions, chosen, show),
  };
}

async function picker(query) {
  const kind = KINDS.some(([name]) => name === query.kind) ? query.kind : "commit";
  const { inputs, suiteMenu } = await sideInputs({ ...query, kind });
  const onsubmit = (event) => {
    event.preventDefault();
    const [a, b] = inputs.map((input) => input.value.trim());
    remember({ a, b });
    location.hash = address("compare", { a, b });
  };
  const changeKind = (other) => (location.hash = address("comparisons", { kind: other, suite: query.suite }));
  const sides = inputs && [
    h("label", {}, "A, the baseline", inputs[0]),
    h("label", {}, "B, judged against it", inputs[1]),
    h("button", { class: "primary" }, "Compare"),
  ];
  return h(
    "form",
    { class: "panel picker", onsubmit },
    h("div", { class: "row filters" }, select("kind", KINDS, kind, changeKind), suiteMenu),
    sides ? h("div", { class: "row" }, sides) : note("No suite has two of these."),
    ["host", "backend", "setting"].includes(kind) && note("Each side is its runs at the newest commit that has any."),
  );
}

function pairsSection(pairs) {
  const name = (pair) => pairName(pairSide(pair, "a"), pairSide(pair, "b"));
  const columns = [
    ["A → B", (pair) => link("compare", { a: pair.selector_a, b: pair.selector_b }, name(pair)), "name"],
    ["Where", (pair) => place({ ...pair, label: pair.label_b }), "name"],
    ["Runs", (pair) => (pair.occasion === "newest" ? "the newest, and the ones before" : "made in turns"), "wide"],
    ["Measured", (pair) => day(pair.started_at), "number wide"],
  ];
  if (!pairs.rows.length) return note("No backend has two ok runs to compare yet.");
  const filters = { texts: ["commit_a", "commit_b", "label_a", "label_b"], menus: ["occasion", "backend", "host"] };
  return listSection("Recent comparisons", pairs, columns, filters);
}

pages.set("comparisons", async (query) => {
  const [form, { pairs }] = await Promise.all([isLive && picker(query), ask("pairs")]);
  return [
    heading("Compare", "Is a change real, and what is behind it?"),
    form,
    pairsSection(pairs),
    !isLive &&
      note(
        "Any two commits, runs, hosts or settings: ",
        command("dashboard", "--serve"),
        " or ",
        command("compare", "A", "B"),
      ),
  ];
});
