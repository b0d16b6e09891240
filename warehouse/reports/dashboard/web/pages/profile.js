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
  const calls = [...Map.groupBy(rows(data.tracks), (row) => row.seq).values()];
  const all = rows(data.stretches);
  const draw = (tracks) => {
    const [call] = tracks;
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
    { sources: [data.tracks, data.stretches] },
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

pages.set("profile", async ({ id = "RUN" }) => {
  const index = await load(site.profiles);
  const run = rows(index.runs).find(({ run_id }) => run_id === id);
  if (!run)
    return notice("This profile is not in the site", [
      "Only the most recent are. For this one: ",
      command("profile", id),
    ]);
  const data = await load(new Map(index.files).get(id));
  const groups = rows(data.groups);
  // A share is of its own category's time.
  const isMixed = groups.some(({ category }) => category !== groups[0].category);
  const shareOf = (row) => [share(row.share_pct), isMixed && small(categoryName(row.category))];
  const columns = [
    ["Op", (row) => [opName(row.op), small([shapeOf(row), row.kernels].filter(Boolean).join(" · "))], "name"],
    ["Calls", (row) => count(row.count), "number wide"],
    ["Mean call", (row) => micros(row.avg_usec), "number"],
    ["Longest", (row) => row.max_usec != null && micros(row.max_usec), "number wide"],
    ["Time", (row) => micros(row.tot_usec), "number"],
    ["Share", shareOf, "number wide"],
  ];
  const rest =
    groups[0]?.groups > groups.length &&
    note(
      `The ${groups.length} longest of ${count(groups[0].groups)} groups. All: `,
      command("profile", id, "--format", "csv"),
    );
  return [
    heading(
      `Profile of ${run.label ?? run.file ?? run.run_id.slice(0, 8)}`,
      place(run),
      " · run ",
      runLink(id),
      ` · ${moment(run.started_at)}`,
    ),
    run.skipped_count > 0 &&
      h(
        "p",
        { class: "warning" },
        link("run", { id }, `${counted(run.skipped_count, "line")} skipped or doubted`),
        ", so these figures may be incomplete.",
      ),
    section(
      "Where the time goes",
      { sources: [data.ops] },
      [...Map.groupBy(rows(data.ops), (op) => op.category).values()].map(timeByOp),
    ),
    data.tracks
      ? timelinesSection(data, id)
      : note(
          "This run has no thread spans. They come from Hexagon logs in trace mode, and go when a run is pruned. For a timeline of its ops: ",
          command("profile", id, "--perfetto", "trace.json"),
        ),
    section(
      "By shape",
      { sources: [data.groups] },
      searchable(columns, groups, ["category"], (row) => `${row.op} ${shapeOf(row)}`),
      rest,
    ),
  ];
});

pages.set("profiles", async () => {
  const index = await load(site.profiles);
  const [runs, [total]] = [rows(index.runs), rows(index.total)];
  if (!runs.length)
    return notice("There are no op profiles yet", [
      "Land a Hexagon log, a PyTorch trace, or an Nsight or Ascend CSV file with ",
      command("ingest", "FILE"),
      ".",
    ]);
  const columns = [
    ["Profile", (run) => [link("profile", { id: run.run_id }, runName(run)), small(place(run))], "name"],
    ["Commit", (run) => commitText(run.commit_sha), "wide"],
    ["Ops", (run) => count(run.op_count), "number"],
    ["Measured", (run) => moment(run.started_at), "number"],
  ];
  const rest =
    total.runs > runs.length &&
    note(
      `${runs.length} of ${count(total.runs)}: the newest, and those in a comparison. Any other: `,
      command("profile", "RUN"),
    );
  return [
    heading("Profiles", "Where the time goes, by op."),
    section("Runs with an op profile", { sources: [index.runs, index.total] }, table(columns, runs), rest),
  ];
});
