// The console: a query, its result as a table or a chart, and the views beside it.

const FIRST_QUERY = "SELECT suite, backend, count(*) AS runs\nFROM runs\nGROUP BY ALL\nORDER BY runs DESC";
const ISO_TIME = /^\d{4}-\d\d-\d\d(T[\d:.+-]+)?$/;

function cellText(value) {
  if (value == null || typeof value !== "object") return String(value ?? "");
  if (Array.isArray(value)) return `[${value.map(cellText).join(", ")}]`;
  return settings(Object.entries(value).map(([key, item]) => [key, cellText(item)]));
}

// The Vega-Lite type of a column.
function typeOf(records, at) {
  const known = records.map((row) => row[at]).filter((value) => value != null);
  if (known.length && known.every((value) => typeof value === "number")) return "quantitative";
  return known.length && known.every((value) => ISO_TIME.test(value)) ? "temporal" : "nominal";
}

// Bars for names, and otherwise points, which are joined where each x occurs once in a line.
function resultSpec(width, { columns, rows }, [across, up, apart]) {
  const type = typeOf(rows, across);
  const values = rows.map((row) => ({
    x: type === "nominal" ? cellText(row[across]) : row[across],
    y: row[up],
    name: cellText(row[apart]),
    tip: [...new Set([up, across, apart])]
      .flatMap((at) => (at < 0 ? [] : `${columns[at]}: ${cellText(row[at])}`))
      .join("\n"),
  }));
  const isSingle = new Set(values.map(({ x, name }) => JSON.stringify([x, name]))).size === values.length;
  const color = lineChannel(width, values);
  const isBars = type === "nominal" && isSingle;
  const scale = { nominal: {}, temporal: { type: "utc" }, quantitative: { zero: false } }[type];
  const axis = { title: columns[across], labelOverlap: true, ...(type === "nominal" && { labelAngle: -30 }) };
  const x = { field: "x", type, sort: null, scale, axis };
  const y = { field: "y", type: "quantitative", stack: null, scale: { zero: isBars }, axis: { title: columns[up] } };
  const marks = isBars
    ? [layer(values, "bar", { x, y, color, xOffset: { field: "name" }, tooltip: TIP })]
    : [
        layer(isSingle ? values : [], { type: "line", strokeWidth: 1.5 }, { x: { ...x, sort: undefined }, y, color }),
        layer(
          values,
          { type: "point", filled: true, size: 36 },
          { x: { ...x, sort: undefined }, y, color, tooltip: TIP },
        ),
      ];
  return { height: 320, layer: marks };
}

function resultChart(result) {
  const { columns, rows } = result;
  const numbers = columns.filter((_, at) => typeOf(rows, at) === "quantitative");
  if (!numbers.length) return note("A chart needs a column of numbers.");
  const { x = columns[0], y = numbers.at(-1), by = "" } = here().query;
  const drawn = h("div", {});
  const chosen = { x: columns.includes(x) ? x : columns[0], y: numbers.includes(y) ? y : numbers.at(-1), by };
  const draw = () => {
    const places = [chosen.x, chosen.y, chosen.by].map((name) => columns.indexOf(name));
    return fill(
      drawn,
      chart("The result", (width) => resultSpec(width, result, places)),
    );
  };
  const axis = (key, title, names) =>
    menu(
      key,
      names.map((name) => [name, `${title}: ${name || "none"}`]),
      chosen[key],
      (name) => {
        chosen[key] = name;
        draw();
        drawCharts();
      },
    );
  const menus = [axis("x", "across", columns), axis("y", "up", numbers), axis("by", "colour", ["", ...columns])];
  return [h("div", { class: "row filters" }, menus), draw()];
}

function resultTable({ columns, rows }) {
  const cell = (at) => (row) => h("span", { title: cellText(row[at]) }, cellText(row[at]));
  const shown = columns.map((name, at) => [name, cell(at), typeOf(rows, at) === "quantitative" ? "number" : null]);
  return h("div", { class: "result" }, table(shown, rows, 100));
}

function resultSection(sql, result) {
  const [shown, outcome] = [h("div", { class: "stack" }), h("div", { class: "outcome" })];
  const draw = (view) => fill(shown, view === "chart" ? resultChart(result) : resultTable(result));
  const download = async () => {
    try {
      const href = URL.createObjectURL(await (await post("console", { sql, as_csv: true })).blob());
      h("a", { href, download: "benchhouse.csv" }).click();
      fill(outcome);
    } catch (error) {
      fill(outcome, trouble(error));
    }
  };
  const forms = [
    ["", "Table"],
    ["chart", "Chart"],
  ];
  const { view } = here().query;
  const choose = (other) => draw(other) && drawCharts();
  return section(
    result.is_cut ? `The first ${counted(result.rows.length, "row")}` : counted(result.rows.length, "row"),
    {},
    h(
      "div",
      { class: "row filters" },
      menu("view", forms, view, choose),
      h("button", { onclick: download }, "Download CSV"),
    ),
    outcome,
    draw(view),
  );
}

function viewDetails({ view, summary }) {
  const list = h("ul", {});
  const item = ({ column, type, meaning }) => h("li", {}, h("code", {}, column), " ", small(type), small(meaning));
  const ontoggle = async () =>
    list.firstChild || fill(list, await ask("columns", view).then(({ columns }) => columns.map(item), trouble));
  return h("details", { ontoggle }, h("summary", {}, view), small(summary), list);
}

pages.set("sql", async ({ q }) => {
  if (!isLive)
    return notice(
      "A written site has no console",
      [command("dashboard", "--serve"), " has one, and ", command("sql"), " runs the same queries in a terminal."],
      q && h("pre", { class: "sql" }, q),
    );
  const editor = h("textarea", { "aria-label": "SQL", spellcheck: "false" }, q ?? FIRST_QUERY);
  const run = (event) => {
    event.preventDefault();
    remember({ q: editor.value }, editor.value !== q);
    show();
  };
  editor.onkeydown = (event) => (event.key === "Enter" && (event.ctrlKey || event.metaKey) ? run(event) : true);
  const answered = async () => resultSection(q, await (await post("console", { sql: q })).json());
  // Another site could otherwise keep the machine busy by opening links.
  const isWanted = !site.opened_by_another_site || navigator.userActivation.hasBeenActive;
  const result = q && isWanted && later(answered(), waiting("Running…"));
  const buttons = [h("button", { class: "primary" }, "Run"), h("span", { class: "note" }, "or Ctrl+Enter")];
  const form = h("form", { class: "panel", onsubmit: run }, editor, h("div", { class: "row" }, buttons));
  const { views } = await ask("views");
  return [
    heading("SQL", "Read-only DuckDB over all runs. The address holds the query."),
    h(
      "div",
      { class: "console" },
      h("div", { class: "stack" }, form, result),
      h("aside", { class: "panel views" }, h("h2", {}, "Views"), views.map(viewDetails)),
    ),
  ];
});
