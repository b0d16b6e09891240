// What explains a comparison: its ops, layers and functions, and the flame graph of the change.

const CATEGORIES = new Map([
  ["op", "Ops"],
  ["host", "Host ops"],
  ["kernel", "GPU kernels"],
  ["collective", "Collectives"],
  ["copy", "Copies"],
  ["function", "Functions"],
]);
const categoryName = (category) => CATEGORIES.get(category) ?? category;
const shapeOf = (row) => [row.dims, row.dtypes].filter(Boolean).join(" · ");

function opsOfCategory(ops, { a, b }) {
  // Every row has its category's totals.
  const [largest] = ops;
  const path = (op) =>
    op.kernels_a &&
    op.kernels_b &&
    op.kernels_a !== op.kernels_b &&
    small(`new code path: ${op.kernels_a} → ${op.kernels_b}`);
  const typical = (op) => fromTo(micros(op.typical_usec_a), micros(op.typical_usec_b));
  const columns = [
    ["Op", (op) => [opName(op.op), small(shapeOf(op)), narrow(typical(op)), path(op)], "name"],
    ["Calls", (op) => fromTo(count(op.count_a), count(op.count_b)), "number wide"],
    ["Typical call", typical, "number wide"],
    ["", (op) => divergingBar(op.cause_usec / Math.abs(largest.cause_usec)), "drawing wide"],
    ["Change", (op) => [h("b", {}, signedMicros(op.cause_usec)), small(`${share(op.cause_pct)} of it`)], "number"],
  ];
  const causes = ops.filter((op) => op.is_cause);
  return [
    h(
      "p",
      {},
      h(
        "b",
        {},
        `${categoryName(largest.category)}: ${micros(largest.category_usec_a)} → ${micros(largest.category_usec_b)} a run (${percent(largest.category_delta_pct)}). `,
      ),
      `${signedMicros(largest.category_speed_usec)} is from the speed of calls, and ${signedMicros(largest.category_calls_usec)} from their number.`,
    ),
    causes.length > 0 && table(columns, causes),
    note(
      causes.length === 0 && "None of these explains a change. ",
      Math.abs(largest.common_pct) > 0.5 && `The calls of all ops changed alike by ${percent(largest.common_pct)}. `,
      Boolean(largest.between_ops_usec) &&
        `In batches but outside their ops: ${signedMicros(largest.between_ops_usec)}. `,
      "Every group: ",
      command("profile", a, "--compare", b),
    ),
  ];
}

function causesTable(title, panel, name, change) {
  const columns = [
    [title, name, "name"],
    ["Change", (row) => [h("b", {}, change(row)), small(`${share(row.cause_pct)} of it`)], "number"],
  ];
  return panel.rows.length > 0 && section(`${title}s behind the change`, panel, table(columns, panel.rows));
}

function explanationSections(data, sides) {
  if (!data) return note("For what explains the change: ", command("compare", sides.a, sides.b));
  if (!data.cause) return note("The two sides have no profiles of one kind, so nothing names a cause.");
  const [named] = data.cause.rows;
  const layer = (row) => [
    row.layer_path,
    small(`${micros(row.usec_a)} → ${micros(row.usec_b)} · ${row.ops.join(", ")}`),
  ];
  const called = (row) => [opName(row.function), small(clamped(row.callers.map((caller) => `← ${caller}`).join(" ")))];
  return [
    section(
      named ? `Cause: ${named.cause}` : "No one cause",
      data.cause,
      note(
        named ? `It explains ${share(named.cause_pct)} of the change.` : "Nothing in the profiles explains a change.",
      ),
    ),
    causesTable("Function", data.functions, called, (row) => percent(row.total_delta_pct)),
    named?.layer_path && causesTable("Layer", data.layers, layer, (row) => signedMicros(row.cause_usec)),
    data.ops.rows.length > 0 &&
      section(
        "Ops behind the change",
        data.ops,
        byCategory(data.ops, (ops) => opsOfCategory(ops, sides)),
      ),
    flameSection(data.flame, true),
  ];
}
