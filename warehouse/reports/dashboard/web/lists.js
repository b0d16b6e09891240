// Tables, menus, and lists that can be searched.

const ROWS_AT_ONCE = 50;

// A column is [title, a function from a row to its cell, classes]. One with the class "wide" is left out on a phone.
function table(columns, records, atOnce = ROWS_AT_ONCE) {
  const name = `rows of ${columns.map(([title]) => title)}`;
  const body = h("tbody", {});
  const unfold = () => {
    extend(Math.max(atOnce, 4 * ROWS_AT_ONCE));
    noteInHistory({ [name]: body.rows.length });
  };
  const more = h("button", { onclick: unfold });
  const cells = (row) => columns.map(([, cell, kind]) => h("td", { class: kind }, cell(row)));
  function extend(by) {
    body.append(...records.slice(body.rows.length, body.rows.length + by).map((row) => h("tr", {}, cells(row))));
    more.textContent = `Show more (${count(records.length - body.rows.length)} left)`;
    if (body.rows.length === records.length) more.remove();
  }
  const titles = columns.map(([title, , kind]) => h("th", { class: kind, scope: "col" }, title));
  const head = h("thead", {}, h("tr", {}, titles));
  const whole = h("div", { class: "stack" }, h("div", { class: "scrolls" }, h("table", {}, head, body)), more);
  extend(history.state?.[name] ?? atOnce);
  return whole;
}

// `options` are [value, text] pairs.
function select(label, options, chosen, onchange) {
  return h(
    "select",
    { "aria-label": label, onchange: ({ target }) => onchange?.(target.value) },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

// The choice is kept in the address under `key`, and Back undoes it.
const menu = (key, options, chosen, onchange) =>
  select(key, options, chosen, (value) => {
    remember({ [key]: value }, true);
    onchange(value);
  });

// A menu, and below it what `draw` makes of the chosen one of `records`.
function chooser(key, records, idOf, nameOf, draw) {
  const shown = h("div", { class: "stack" });
  const find = (id) => records.find((record) => idOf(record) === id) ?? records[0];
  const first = find(here().query[key]);
  const options = records.map((record) => [idOf(record), nameOf(record)]);
  const choose = (id) => {
    fill(shown, draw(find(id)));
    drawCharts();
  };
  return [menu(key, options, idOf(first), choose), fill(shown, draw(first))];
}

const ANY = "*";
const searchedText = (row, column) =>
  column === "params" ? row.params.map((param) => param.join("=")).join(" ") : row[column];

function filteredSql(sql, words, texts, conditions) {
  const searched = texts.map((column) => (column === "params" ? "params_text(params)" : `"${column}"`)).join(", ");
  const all = [
    ...conditions.map(([column, value]) => `"${column}" = ${sqlText(value)}`),
    ...words.map((word) => `contains(lower(concat_ws(' ', ${searched})), ${sqlText(word)})`),
  ];
  return all.length ? `FROM (\n${sql}\n)\nWHERE ${all.join("\nAND ")}` : sql;
}

// A panel's rows under a search box, which looks in the columns `texts` and `menus`. A column of `menus` gets a menu if
// it has several values, and one of `linked` only if the address has a value for it. `replaced` may give a new panel.
function listSection(title, panel, columns, { texts, menus, linked = [], defaults, atOnce, replaced }, ...after) {
  const shown = h("div", { class: "stack" });
  const wanted = { ...defaults, ...here().query };
  const [searched, fields] = [
    [...texts, ...menus],
    [...menus, ...linked],
  ];
  const words = () => (wanted.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const conditions = () => fields.map((field) => [field, wanted[field]]).filter(([, value]) => value && value !== ANY);
  const update = (choice) => {
    Object.assign(wanted, choice);
    const [needed, met] = [words(), conditions()];
    const textOf = (row) => searched.map((column) => searchedText(row, column)).join(" ");
    const found = panel.rows.filter(
      (row) =>
        met.every(([field, value]) => row[field] === value) &&
        needed.every((word) => textOf(row).toLowerCase().includes(word)),
    );
    fill(shown, found.length ? table(columns, found, atOnce) : note("Nothing matches."));
  };
  const oninput = ({ target }) => {
    update({ q: target.value });
    remember({ q: target.value });
  };
  const menuOf = (field) => {
    const known = menus.includes(field) ? panel.rows.map((row) => row[field]) : [];
    const values = [...new Set([...known, wanted[field]].filter((value) => value && value !== ANY))].sort();
    const any = [defaults?.[field] ? ANY : "", `any ${field.replace("_", " ")}`];
    const isNeeded = values.length > 1 || Boolean(here().query[field]);
    const options = [any, ...values.map((value) => [value, value])];
    return isNeeded && menu(field, options, wanted[field], (value) => update({ [field]: value }));
  };
  update({});
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search",
    value: wanted.q,
    oninput,
  });
  const replace = (newer) => {
    panel = newer;
    update({});
  };
  return section(
    title,
    { sql: () => filteredSql(panel.sql, words(), searched, conditions()) },
    h("div", { class: "row filters" }, search, fields.map(menuOf)),
    shown,
    replaced && later(replaced.then(replace)),
    after,
  );
}
