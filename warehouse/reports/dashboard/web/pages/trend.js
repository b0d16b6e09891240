// One series over its commits, and what can be done with its points.

// An old link may have an id that its series has since given up.
async function askTrends(ids) {
  const keysOf = (wanted) => wanted.map((id) => [id]);
  const found = await askEach("trend", keysOf(ids));
  if (found.every(Boolean)) return found;
  const moved = new Map((await ask("moved")).moved.rows.map((row) => [row.landed_series_id, row.series_id]));
  return askEach("trend", keysOf(ids.map((id, at) => (found[at] ? id : (moved.get(id) ?? id)))));
}

const selectorOf = (point) => point.selector ?? point.run_id;

// The picked point, and what can be done with it and the marked one, or else the one before it.
function pickedPoint({ series, steps }, all, picked, marked, mark) {
  const other = marked && marked !== picked ? marked : all.findLast(({ x }) => x < picked.x);
  const [earlier, newer] = other?.position > picked.position ? [picked, other] : [other, picked];
  const isApart = earlier && selectorOf(earlier) !== selectorOf(newer);
  const [a, b] = earlier ? [earlier, newer].map((point) => (isApart ? selectorOf(point) : point.run_id)) : [];
  const step = steps.rows.find(({ run_id }) => all.find((point) => point.run_id === run_id)?.x === picked.x);
  const before = all.findLast(({ x }) => x < picked.x);
  const isWorse = before && picked.value !== before.value && picked.value > before.value !== series.higher_is_better;
  const offers = [
    rerunOffer(picked, series),
    bisectOffer(earlier, newer, series),
    (step || isWorse) && acceptOffer(picked, series, step?.state === "accepted"),
  ];
  return [
    h(
      "div",
      { class: "row" },
      h("b", {}, quantity(picked.value, series.unit)),
      h("span", {}, forgeLink(series.suite, picked.commit_sha), picked.dirty && " with edits", " ", picked.subject),
      h(
        "span",
        { class: "soft" },
        [moment(picked.started_at), picked.branch, picked.label].filter(Boolean).join(" · "),
      ),
    ),
    actionBar(
      series.suite,
      offers,
      buttonLink("run", { id: picked.run_id }, "Run and log"),
      earlier &&
        buttonLink("compare", { a, b, series: series.series_id }, `Compare ${pairName(earlier, newer, false)}`),
      h("button", { onclick: mark }, marked === picked ? "Unmark" : "Mark, to compare with another"),
      flowRunLink(picked),
    ),
  ];
}

const MOVES = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };

function trendSection(data, query) {
  const { series } = data;
  const all = placedPoints(data.points.rows, data.runs.rows);
  const isOld = all.slice(0, -150).some(({ run_id }) => run_id === query.run || run_id === query.mark);
  const state = { last: query.last ?? (isOld ? "all" : "150"), run: query.run, mark: query.mark };
  const pointOf = (id) => all.find(({ run_id }) => run_id === id);
  const picked = () => pointOf(state.run) ?? all.at(-1);
  const shown = () => all.slice(-(Math.abs(Number.parseInt(state.last)) || Infinity));
  const details = h("div", { class: "stack", "aria-live": "polite" });
  const describe = () => fill(details, pickedPoint(data, all, picked(), pointOf(state.mark), mark));
  const choose = (choice) => {
    Object.assign(state, choice);
    remember(choice);
    describe();
    drawCharts(true);
  };
  const mark = () => choose({ mark: state.mark === picked().run_id ? "" : picked().run_id });
  const view = () => ({
    series,
    points: shown(),
    levels: data.levels.rows,
    steps: data.steps.rows,
    picked: picked().run_id,
    marked: state.mark,
  });
  const drawn = chart(
    "The series over its commits. The arrow keys pick a run, and Enter marks it.",
    (width) => trendSpec(width, view()),
    ({ run_id }) => run_id && choose({ run: run_id }),
  );
  Object.assign(drawn, { tabIndex: 0, role: "application" }).onkeydown = (event) => {
    if (event.altKey || event.metaKey || (event.key !== "Enter" && !Object.hasOwn(MOVES, event.key))) return;
    event.preventDefault();
    const points = shown();
    const next = Math.max(0, Math.min(points.length - 1, points.indexOf(picked()) + MOVES[event.key]));
    if (event.key === "Enter") mark();
    else choose({ run: points[next].run_id });
  };
  const ranges = [
    ["50", "Last 50 runs"],
    ["150", "Last 150 runs"],
    ["all", `All ${count(all.length)} runs`],
  ];
  const overlays = ["backend", "host", "param"].map((by) => [" ", link("overlay", { id: series.series_id, by }, by)]);
  return section(
    `${series.metric}, ${series.higher_is_better ? "higher" : "lower"} is better`,
    { sql: () => `${data.points.sql}\nWHERE position >= ${shown()[0].position}` },
    h(
      "div",
      { class: "row" },
      all.length > 50 && menu("last", ranges, state.last, (last) => choose({ last })),
      h("span", { class: "soft overlays" }, "Overlay by", overlays),
    ),
    drawn,
    describe(),
    note(
      "Each dot is a run. Click one, or use the arrow keys. To compare two, mark the first and pick the second. ",
      data.levels.rows.length
        ? "The line is the level between steps, and the band holds nine runs in ten. "
        : "The noise band needs five baseline runs. ",
      all.some((point) => !point.is_baseline) &&
        "Diamonds are edited, off the baseline branch or landed twice, and count for neither. ",
      all.length < series.runs && `${counted(series.runs - all.length, "run")} in another unit are left out.`,
    ),
  );
}

pages.set("trend", async (query) => {
  expectCharts();
  const [data] = await askTrends([query.id ?? ""]);
  if (!data) return notice("There is no such series", link("series", {}, "Search the series"));
  const [[series], level, steps] = [data.series.rows, data.levels.rows.at(-1), data.steps.rows];
  const [step] = steps;
  const stepTile = () =>
    tile(
      percent(step.delta_pct),
      `Last step: ${step.verdict}`,
      `confidence ${confidence(step.confidence)}`,
      step.verdict,
    );
  return [
    section(
      heading(
        caseName({ ...series, params: [] }),
        place(series),
        series.params.length > 0 && ` · ${settings(series.params)}`,
      ),
      { ...data.levels, bare: true },
      tiles(
        tile(quantity(series.latest, series.unit), "Latest", counted(series.runs, "run")),
        level && tile(quantity(level.level, series.unit), "Level", step ? "since the last step" : "no step found"),
        level?.noise_pct != null && tile(`±${share(level.noise_pct)}`, "Noise", "from run to run"),
        step && stepTile(),
      ),
    ),
    trendSection({ ...data, series }, query),
    step &&
      section(
        "Steps",
        data.steps,
        table([...stepColumns(), ["Evidence", (row) => evidenceLink(row), "name last"]], steps),
        steps.map((row) => row.note && note(`${shortCommit(row.commit_sha ?? row.run_id)} was accepted: ${row.note}`)),
      ),
  ];
});
