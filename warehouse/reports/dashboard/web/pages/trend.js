// One series over its commits.

// Each point gets its run's fields and an x. The repeats of one commit in one invocation share theirs.
function placedPoints(points, runs) {
  const byPosition = new Map(runs.map((run) => [run.position, run]));
  const placed = [];
  for (const point of points) {
    const [run, last] = [byPosition.get(point.position), placed.at(-1)];
    const isRepeat =
      run.commit_sha != null && last?.commit_sha === run.commit_sha && last.invocation_id === run.invocation_id;
    placed.push({ ...run, ...point, x: (last?.x ?? 0) + (isRepeat ? 0 : 1) });
  }
  return placed;
}

function trendSpec(width, { series, points, levels, steps, picked }) {
  const [scale, unit] = fitting(series.latest, series.unit);
  const [first, last] = [points[0].x, points.at(-1).x];
  const dots = points.map((point) => ({
    x: point.x,
    y: point.value / scale,
    run_id: point.run_id,
    is_baseline: point.is_baseline,
    tip: [
      quantity(point.value, series.unit),
      point.commit_sha && `commit ${shortCommit(point.commit_sha)}${point.dirty ? ", edited" : ""}`,
      point.branch,
      point.label,
      moment(point.started_at),
    ]
      .filter(Boolean)
      .join("\n"),
  }));
  const stretches = levels.flatMap((level) => {
    const inside = points.filter(({ position }) => position >= level.first_position && position <= level.last_position);
    return inside.length
      ? {
          x: inside[0].x - 0.5,
          x2: inside.at(-1).x + 0.5,
          y: level.level / scale,
          low: level.band_low / scale,
          high: level.band_high / scale,
        }
      : [];
  });
  const marks = steps.flatMap((step) => {
    const point = points.find(({ run_id }) => run_id === step.run_id);
    return point
      ? { x: point.x - 0.5, tone: colour(step.verdict), text: `${percent(step.delta_pct)} ${step.verdict}` }
      : [];
  });
  const every = Math.ceil((last - first + 1) / Math.max(2, Math.floor(width / 110)));
  const ticks = new Map(
    points
      .filter(({ x }) => (last - x - Math.floor(every / 2)) % every === 0)
      .map((point) => [
        point.x,
        [point.commit_sha ? shortCommit(point.commit_sha) : point.run_id.slice(0, 8), day(point.started_at)],
      ]),
  );
  const axis = {
    title: null,
    grid: false,
    values: [...ticks.keys()],
    labelExpr: "labels[indexof(places, datum.value)]",
    labelFlush: false,
    labelLimit: 90,
    ticks: true,
    tickColor: colour("neutral"),
  };
  const x = {
    field: "x",
    type: "quantitative",
    scale: { domain: [first - 0.5, last + 0.5], nice: false, zero: false },
    axis,
  };
  const y = {
    field: "y",
    type: "quantitative",
    scale: { zero: false, padding: 22, nice: false },
    axis: { title: unit, tickCount: 6 },
  };
  const tone = { field: "tone", type: "nominal", scale: null };
  const size = Math.max(8, Math.min(46, (5 * width) / points.length));
  const isLate = `datum.x > ${first + 0.7 * (last - first)}`;
  return {
    height: width < 600 ? 240 : 340,
    params: [
      { name: "places", value: [...ticks.keys()] },
      { name: "labels", value: [...ticks.values()] },
    ],
    layer: [
      layer(
        stretches,
        { type: "rect", color: colour("neutral"), opacity: 0.2 },
        { x, x2: { field: "x2" }, y: { ...y, field: "low" }, y2: { field: "high" } },
      ),
      layer(marks, { type: "rule", strokeDash: [4, 3], strokeWidth: 1.5 }, { x, color: tone }),
      layer(
        marks,
        {
          type: "text",
          y: 0,
          baseline: "top",
          fontWeight: "bold",
          fontSize: 12,
          align: { expr: `${isLate} ? 'right' : 'left'` },
          dx: { expr: `${isLate} ? -6 : 6` },
        },
        { x, color: tone, text: { field: "text" } },
      ),
      layer(
        dots.filter((dot) => dot.is_baseline),
        { type: "circle", color: colour("faster"), size, opacity: 0.8 },
        { x, y },
      ),
      layer(
        dots.filter((dot) => !dot.is_baseline),
        { type: "point", shape: "diamond", color: colour("doubt"), size: size + 20 },
        { x, y },
      ),
      layer(stretches, { type: "rule", color: colour("ink"), strokeWidth: 1.5 }, { x, x2: { field: "x2" }, y }),
      layer(
        dots.filter((dot) => dot.run_id === picked),
        { type: "point", color: colour("ink"), size: 190, opacity: 1 },
        { x, y },
      ),
      {
        ...layer(
          dots,
          { type: "point", color: colour("ink"), size: 110 },
          { x, y, tooltip: TIP, opacity: { condition: { param: "near", empty: false, value: 0.6 }, value: 0 } },
        ),
        params: [{ name: "near", select: { type: "point", nearest: true, on: "pointermove", clear: "pointerout" } }],
      },
    ],
  };
}

function pickedRun(point, series) {
  return [
    h("b", {}, quantity(point.value, series.unit)),
    commitText(point.commit_sha),
    h("span", { class: "soft" }, [moment(point.started_at), point.branch, point.label].filter(Boolean).join(" · ")),
    buttonLink("run", { id: point.run_id }, "Run and log"),
    flowRunLink(point),
  ];
}

function trendSection(series, data, runs, query) {
  const all = placedPoints(rows(data.points), rows(runs));
  const [levels, steps] = [rows(data.levels), rows(data.steps)];
  const isOld = all.slice(0, -150).some(({ run_id }) => run_id === query.run);
  const state = { last: query.last ?? (isOld ? "all" : "150"), run: query.run };
  const [details, drawn] = [h("div", { class: "row", "aria-live": "polite" }), h("div", {})];
  const update = (choice) => {
    Object.assign(state, choice);
    const points = all.slice(-(Number.parseInt(state.last) || Infinity));
    const picked = all.find(({ run_id }) => run_id === state.run) ?? all.at(-1);
    fill(details, pickedRun(picked, series));
    const view = { series, points: points.length ? points : all, levels, steps, picked: picked.run_id };
    if (drawn.firstChild) specs.get(drawn.firstChild).specFor = (width) => trendSpec(width, view);
    else
      fill(
        drawn,
        chart(
          "The series over its commits",
          (width) => trendSpec(width, view),
          ({ run_id }) => run_id && choose({ run: run_id }),
        ),
      );
  };
  const choose = (choice) => {
    remember(choice);
    update(choice);
    drawCharts();
  };
  update({});
  const ranges = [
    ["50", "Last 50 runs"],
    ["150", "Last 150 runs"],
    ["all", `All ${count(all.length)} runs`],
  ];
  const whole = sqlCommand(`FROM history WHERE series_id = ${sqlText(series.series_id)}`);
  return section(
    `${series.metric}, ${series.higher_is_better ? "higher" : "lower"} is better`,
    { sources: [data.points, runs, data.levels], before: () => data.steps_sql },
    all.length > 50 &&
      h(
        "div",
        { class: "row" },
        menu("last", ranges, state.last, (last) => choose({ last })),
      ),
    drawn,
    details,
    note(
      "Each dot is a run; click one to select it. ",
      levels.length
        ? "The line is the level between steps, and the band holds nine runs in ten. "
        : "The noise band needs five baseline runs. ",
      all.some((point) => !point.is_baseline) &&
        "Diamonds are edited, off the baseline branch or landed twice, and count for neither. ",
      all.length < series.runs && [
        `Of ${count(series.runs)} runs, these are the newest ${count(all.length)} in this unit. All: `,
        whole,
      ],
    ),
  );
}

pages.set("trend", async (query) => {
  const [index, pairs] = await Promise.all([load(site.series), loadPairs()]);
  const series = rows(index.series).find(({ series_id }) => series_id === query.id);
  if (!series) return notice("This series is not in the site", link("series", {}, "Search the series"));
  const [data, runs] = await Promise.all([load(index.files[series.series_id]), load(index.places[series.place])]);
  const [level, steps] = [rows(data.levels).at(-1), rows(data.steps)];
  const [step] = steps;
  const before = () => data.steps_sql;
  const commands = [
    "Its two sides",
    (row) => comparisonLink(row, pairs, "Compare") ?? command("compare", row.previous_run_id, row.run_id),
    "name last",
  ];
  return [
    section(
      heading(
        caseName({ ...series, params: [] }),
        place(series),
        series.params.length > 0 && ` · ${settings(series.params)}`,
      ),
      { sources: [index.series, data.levels, data.steps], before, bare: true },
      tiles(
        tile(quantity(series.latest, series.unit), "Latest", counted(series.runs, "run")),
        level && tile(quantity(level.level, series.unit), "Level", step ? "since the last step" : "no step found"),
        level?.noise_pct != null && tile(`±${share(level.noise_pct)}`, "Noise", "from run to run"),
        step &&
          tile(
            percent(step.delta_pct),
            `Last step: ${step.verdict}`,
            `confidence ${confidence(step.confidence)}`,
            step.verdict,
          ),
      ),
    ),
    trendSection(series, data, runs, query),
    step &&
      section(
        "Steps",
        { sources: [data.steps], before },
        table([...stepColumns(), commands], steps),
        steps.map((row) => row.note && note(`${shortCommit(row.commit_sha ?? row.run_id)} was accepted: ${row.note}`)),
      ),
  ];
});
