// The chart of one series: its runs, levels, noise bands and steps.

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

function trendSpec(width, { series, points, levels, steps, picked, marked }) {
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
      point.subject,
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
      layer(
        dots.filter((dot) => dot.run_id === marked),
        { type: "point", shape: "square", color: colour("ink"), size: 190, opacity: 1 },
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
