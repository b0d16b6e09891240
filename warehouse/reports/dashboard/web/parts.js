// The parts that pages are made of. Text only ever enters the document as text nodes, never as markup.

const ROWS_AT_ONCE = 50;
const SVG_TAGS = new Set(["svg", "path", "rect", "line", "circle"]);

function h(tag, attributes, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const link = (page, query, ...children) => h("a", { href: address(page, query) }, children);
const buttonLink = (page, query, text) => h("a", { class: "button", href: address(page, query) }, text);
const badge = (tone, text = tone) => h("span", { class: `badge ${tone}` }, text);
const note = (...children) => h("p", { class: "note" }, children);
const small = (...children) => h("small", {}, children);
const command = (...words) =>
  h(
    "code",
    { class: "command" },
    "benchhouse",
    words.map((word) => [" ", h("span", {}, quoted(word))]),
  );
const runLink = (id) => link("run", { id }, h("code", {}, id.slice(0, 8)));
const commitText = (sha) => (sha == null ? null : h("code", { title: sha }, shortCommit(sha)));
const commitLink = (id, sha) => (sha == null ? runLink(id) : link("run", { id }, commitText(sha)));
const heading = (title, ...below) =>
  h("div", { class: "heading" }, h("h1", {}, title), h("p", { class: "soft" }, below));
const notice = (title, ...lines) =>
  h(
    "section",
    { class: "panel" },
    h("h1", {}, title),
    lines.map((line) => h("p", {}, line)),
  );
const tiles = (...children) => h("div", { class: "tiles" }, children);
const tile = (figure, name, detail, tone = "") =>
  h("div", { class: `tile ${tone}` }, h("span", {}, name), h("b", {}, figure), small(detail));

// Kernel names and settings can fill a screen. Two lines show, and a click shows the rest.
const clamped = (...children) =>
  h("span", { class: "clamped", onclick: ({ currentTarget }) => currentTarget.classList.add("open") }, children);
const opName = (op) => clamped(h("b", {}, op));
const caseLink = (row, run) =>
  link("trend", { id: row.series_id, run }, h("span", { class: "clamped", title: caseName(row) }, caseName(row)));

// Puts first the params in which the rows of a benchmark differ.
function withTellingParamsFirst(records) {
  const benchmarks = Map.groupBy(records, (row) => row.benchmark);
  for (const alike of benchmarks.values()) {
    const holders = Map.groupBy(
      alike.flatMap((row) => row.params),
      String,
    );
    const isShared = (param) => holders.get(String(param)).length === alike.length;
    for (const row of alike) row.params = row.params.toSorted((a, b) => isShared(a) - isShared(b));
  }
  return records;
}

function sqlCommand(sql) {
  // Double quotes read better, where the shell would expand nothing within them.
  return /["$`\\!]/.test(sql) ? command("sql", sql) : h("code", { class: "command" }, `benchhouse sql "${sql}"`);
}

// Where something was measured, and whether it is made up.
function place({ suite, backend, host, device, label }) {
  const text = [suite, backend, host !== "synthetic" && host, device !== "cpu" && device].filter(Boolean).join(" · ");
  const needsBadge = /synthetic/i.test([host, label].join()) && !/synthetic/i.test(text);
  return [text, needsBadge && [" ", badge("synthetic")]];
}

function facts(entries) {
  const known = entries.filter(([, value]) => value != null && value !== "");
  return h(
    "dl",
    {},
    known.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

// `sources` are the panels that the figures come from. `before` gives a statement that their SQL needs first.
function section(title, { sources, before, bare }, ...children) {
  const shown = h("div", { class: "stack" });
  const toggle = async ({ target }) => {
    target.ariaExpanded = String(!shown.isConnected);
    if (shown.isConnected) return shown.remove();
    try {
      const script = [await before?.(), ...sources.map(({ sql }) => sql)]
        .filter(Boolean)
        .map((sql) => `${sql};`)
        .join("\n\n");
      fill(
        shown,
        h("pre", { class: "sql" }, script),
        note("Paste this into ", command("sql"), ", or give it as a file."),
      );
    } catch (error) {
      fill(shown, trouble(error));
    }
    target.parentElement.after(shown);
  };
  const button = sources && h("button", { class: "sql", "aria-expanded": "false", onclick: toggle }, "SQL");
  return h(
    "section",
    { class: bare ? "panel bare" : "panel" },
    h("header", {}, title instanceof Element ? title : h("h2", {}, title), button),
    children,
  );
}

// A column is [title, a function from a row to its cell, classes]. One with the class "wide" is left out on a phone.
function table(columns, records, atOnce = ROWS_AT_ONCE) {
  const body = h("tbody", {});
  const more = h("button", { onclick: () => extend(Math.max(atOnce, 4 * ROWS_AT_ONCE)) });
  function extend(by) {
    const next = records.slice(body.rows.length, body.rows.length + by);
    body.append(
      ...next.map((row) =>
        h(
          "tr",
          {},
          columns.map(([, cell, kind]) => h("td", { class: kind }, cell(row))),
        ),
      ),
    );
    more.textContent = `Show more (${count(records.length - body.rows.length)} left)`;
    if (body.rows.length === records.length) more.remove();
  }
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      columns.map(([title, , kind]) => h("th", { class: kind, scope: "col" }, title)),
    ),
  );
  const whole = h("div", { class: "stack" }, h("div", { class: "scrolls" }, h("table", {}, head, body)), more);
  extend(atOnce);
  return whole;
}

// `options` are [value, text] pairs. The choice is kept in the address under `key`.
function menu(key, options, chosen, onchange) {
  const select = h(
    "select",
    { "aria-label": key },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
  select.onchange = () => {
    remember({ [key]: select.value });
    onchange(select.value);
  };
  return select;
}

// A menu, and below it what `draw` makes of the chosen one of `records`.
function chooser(key, records, idOf, nameOf, draw) {
  const shown = h("div", { class: "stack" });
  const find = (id) => records.find((record) => idOf(record) === id) ?? records[0];
  const first = find(here().query[key]);
  const select = menu(
    key,
    records.map((record) => [idOf(record), nameOf(record)]),
    idOf(first),
    (id) => {
      fill(shown, draw(find(id)));
      drawCharts();
    },
  );
  return [select, fill(shown, draw(first))];
}

// A table under a search box and a menu for each of `fields` that has several values.
function searchable(columns, records, fields, textOf, atOnce) {
  const shown = h("div", { class: "stack" });
  const wanted = here().query;
  const update = (choice) => {
    Object.assign(wanted, choice);
    const words = (wanted.q ?? "").toLowerCase().split(/\s+/);
    const found = records.filter((row) => {
      const text = [textOf(row), ...fields.map((field) => row[field])].join(" ").toLowerCase();
      return (
        words.every((word) => text.includes(word)) &&
        fields.every((field) => !wanted[field] || row[field] === wanted[field])
      );
    });
    fill(shown, found.length ? table(columns, found, atOnce) : note("Nothing matches."));
  };
  const oninput = ({ target }) => {
    update({ q: target.value });
    remember({ q: target.value });
  };
  const menus = fields.map((field) => {
    const values = [...new Set([...records.map((row) => row[field]), wanted[field]].filter(Boolean))].sort();
    const options = [["", `any ${field}`], ...values.map((value) => [value, value])];
    return (
      (values.length > 1 || Boolean(wanted[field])) &&
      menu(field, options, wanted[field], (value) => update({ [field]: value }))
    );
  });
  update({});
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search",
    value: wanted.q,
    oninput,
  });
  return [h("div", { class: "row filters" }, search, menus), shown];
}
