// Where the time goes in a run, and what its threads did.

const HMX_THREAD = 10;
const laneName = ({ thread, track }) =>
  `${thread === HMX_THREAD ? "HMX" : `thread ${thread}`}${track === "dma" ? " DMA" : ""}`;
const runName = (run) => run.label ?? run.file ?? `Run ${run.run_id.slice(0, 8)}`;

function timelineSpec(width, tracks, stretches) {
  const [{ cycles }] = tracks;
  const marks = stretches.map((row) => ({
    ...row,
    lane: laneName(row),
    name: row.event ?? "bubble",
    tip: `${row.event ?? "Bubble"}: ${counted(row.cycles, "cycle")}\n${laneName(row)}, from cycle ${count(row.from_cycle)}`,
  }));
  const events = [...new Set(stretches.map((row) => row.event).filter(Boolean))].sort();
  // The warm colours are kept for the bubbles.
  const cool = [0, 2, 6, 4, 3, 7].map((index) => palette()[index]);
  const scale = {
    domain: [...events, "bubble"],
    range: [...events.map((_, index) => cool[index % cool.length]), colour("slower")],
  };
  const y = { field: "lane", type: "nominal", scale: { domain: tracks.map(laneName) }, axis: { title: null } };
  const encoding = {
    x: {
      field: "from_cycle",
      type: "quantitative",
      scale: { domain: [0, cycles], nice: false },
      axis: { title: "cycles from the start", format: "~s", tickCount: Math.floor(width / 110) },
    },
    x2: { field: "to_cycle" },
    y,
    color: { field: "name", type: "nominal", scale, legend: { columns: Math.floor(width / 110) } },
    tooltip: TIP,
  };
  const idle = tracks.map((row) => ({
    lane: laneName(row),
    text: `${share(row.idle_pct)} idle${row.unknown_cycles ? "*" : ""}`,
  }));
  return {
    height: tracks.length * 24,
    layer: [
      layer(
        marks.filter((mark) => mark.event),
        { type: "bar", height: 16 },
        encoding,
      ),
      layer(
        marks.filter((mark) => !mark.event),
        { type: "bar", height: 4 },
        { ...encoding, opacity: { condition: { test: "datum.track === 'dma'", value: 0.3 }, value: 1 } },
      ),
      layer(
        idle,
        { type: "text", x: "width", dx: 8, align: "left", fontSize: 11, color: colour("soft") },
        { y, text: { field: "text" } },
      ),
    ],
  };
}

function timelinesSection(data, id) {
  const calls = [...Map.groupBy(data.tracks.rows, (row) => row.seq).values()];
  const all = data.stretches.rows;
  let shown = null;
  const draw = (tracks) => {
    const [call] = tracks;
    shown = call.seq;
    const stretches = all.filter(({ seq }) => seq === call.seq);
    return [
      h(
        "p",
        {},
        h("b", {}, `${micros(call.usec)}, ${counted(call.cycles, "cycle")}`),
        ` on ${call.device}`,
        small(call.names),
      ),
      chart("What each thread did during the call", (width) => timelineSpec(width, tracks, stretches)),
      stretches[0]?.stretches > stretches.length &&
        h(
          "p",
          { class: "warning" },
          `Only the first ${count(stretches.length)} of ${count(stretches[0].stretches)} spans and bubbles are drawn. The idle shares count them all.`,
        ),
      tracks.some((row) => row.unknown_cycles) &&
        note("* Records were lost here. That time is blank, and does not count as idle."),
    ];
  };
  return section(
    "Thread timelines",
    { sql: () => `FROM (${data.stretches.sql})\nWHERE seq = ${shown}` },
    calls.length > 0 &&
      chooser(
        "call",
        calls,
        ([call]) => String(call.seq),
        ([call]) => `${call.op} ${shapeOf(call)}`,
        draw,
      ),
    note(
      "The call of median length in each of the groups that took longest. A thin line is a bubble, where the thread waited. Every call: ",
      command("profile", id, "--timeline", "bubbles"),
      " or ",
      command("profile", id, "--perfetto", "trace.json"),
    ),
  );
}

function timeByOp(ops) {
  const columns = [
    ["Op", (op) => opName(op.op), "name"],
    ["", (op) => bar(op.op_usec / ops[0].op_usec), "drawing long"],
    ["Share", (op) => share(op.share_pct), "number"],
    ["Time", (op) => micros(op.op_usec), "number"],
    ["Calls", (op) => count(op.calls), "number wide"],
    ["Shapes", (op) => count(op.shapes), "number wide"],
  ];
  return [
    h("p", {}, `${categoryName(ops[0].category)}: `, h("b", {}, micros(ops[0].category_usec)), " of self time"),
    table(columns, ops, 12),
  ];
}

function timeByLayer(layers) {
  const columns = [
    ["Layer", (row) => row.layer_path, "name"],
    ["", (row) => bar(row.share_pct / layers[0].share_pct), "drawing"],
    ["Share", (row) => share(row.share_pct), "number"],
    ["Time", (row) => micros(row.layer_usec), "number"],
  ];
  return [
    h("p", {}, `${categoryName(layers[0].category)}, with all that a layer encloses`),
    table(columns, layers, 10),
  ];
}

const byCategory = (panel, draw) => [...Map.groupBy(panel.rows, (row) => row.category).values()].map(draw);

function shapesSection(panel, id) {
  // A share is of its own category's time.
  const isMixed = panel.rows.some(({ category }) => category !== panel.rows[0].category);
  const columns = [
    ["Op", (row) => [opName(row.op), small([shapeOf(row), row.kernels].filter(Boolean).join(" · "))], "name"],
    ["Calls", (row) => count(row.count), "number wide"],
    ["Mean call", (row) => micros(row.avg_usec), "number"],
    ["Longest", (row) => row.max_usec != null && micros(row.max_usec), "number wide"],
    ["Time", (row) => micros(row.tot_usec), "number"],
    ["Share", (row) => [share(row.share_pct), isMixed && small(categoryName(row.category))], "number wide"],
  ];
  const filters = { texts: ["op", "dims", "dtypes"], menus: ["category"] };
  return listSection("By shape", panel, columns, filters, cutShort(panel, "profile", id, "--format", "csv"));
}

function functionsSection(panel, id) {
  const columns = [
    ["Function", (row) => opName(row.function), "name"],
    ["", (row) => bar(row.self_pct / panel.rows[0].self_pct), "drawing wide"],
    ["Self", (row) => share(row.self_pct), "number"],
    ["With callees", (row) => share(row.total_pct), "number"],
    ["Samples", (row) => count(row.samples), "number wide"],
  ];
  const filters = { texts: ["function"], menus: [], atOnce: 15 };
  return listSection("Functions", panel, columns, filters, cutShort(panel, "profile", id, "--by", "function"));
}

pages.set("profile", async (query) => {
  const id = await wholeRunId(query.id ?? "");
  const data = await ask("profile", id);
  if (!data) return notWritten("profile", "profile", id);
  const [run] = data.run.rows;
  const hasOps = data.ops.rows.length > 0;
  return [
    heading(
      `Profile of ${run.label ?? run.file ?? run.run_id.slice(0, 8)}`,
      place(run),
      run.commit_sha && [" · commit ", forgeLink(run.suite, run.commit_sha)],
      " · run ",
      runLink(id),
      ` · ${moment(run.started_at)}`,
    ),
    run.skipped_count > 0 &&
      warning(
        link("run", { id }, `${counted(run.skipped_count, "line")} skipped or doubted`),
        ", so these figures may be incomplete.",
      ),
    hasOps && section("Where the time goes", data.ops, byCategory(data.ops, timeByOp)),
    data.functions && functionsSection(data.functions, id),
    data.layers.rows.length > 0 && section("By layer", data.layers, byCategory(data.layers, timeByLayer)),
    flameSection(data.flame, false),
    !data.flame.rows.length && note("Layers and the flame graph need the single ops, which go when a run is pruned."),
    data.tracks && timelinesSection(data, id),
    hasOps && shapesSection(data.groups, id),
    hasOps && !data.tracks && note("For a timeline of the ops: ", command("profile", id, "--perfetto", "trace.json")),
  ];
});

pages.set("profiles", async () => {
  const { runs } = await ask("profiles");
  if (!runs.rows.length)
    return notice("There are no profiles yet", [
      "Land a PyTorch trace, the output of perf script, a Hexagon log or another profile with ",
      command("ingest", "FILE"),
      ".",
    ]);
  const columns = [
    ["Profile", (run) => [link("profile", { id: run.run_id }, runName(run)), small(place(run))], "name"],
    ["Commit", (run) => commitText(run.commit_sha), "tight"],
    ["Ops", (run) => count(run.op_count), "number wide"],
    ["Measured", (run) => day(run.started_at), "number"],
  ];
  const filters = { texts: ["run_id", "label", "file", "commit_sha"], menus: ["suite", "backend", "host"] };
  return [
    heading("Profiles", "Where the time goes, by op, layer or function."),
    listSection("Runs with a profile", runs, columns, filters),
  ];
});
