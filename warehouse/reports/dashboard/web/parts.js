// The parts that pages are made of. Text only ever enters the document as text nodes, never as markup.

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
  element.replaceChildren(
    ...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""),
  );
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
// A commit's hash, which leads to its page on the suite's forge if that is known.
const forgeLink = (suite, sha) =>
  sha != null && Object.hasOwn(site.forges, suite) && site.forges[suite]
    ? h("a", { href: site.forges[suite] + encodeURIComponent(sha), rel: "noreferrer" }, commitText(sha))
    : commitText(sha);
const commitLink = (id, sha) => (sha == null ? runLink(id) : link("run", { id }, commitText(sha)));
const narrow = (...children) => h("small", { class: "narrow" }, children);
const warning = (...children) => h("p", { class: "warning" }, children);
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
const tile = (figure, name, detail, tone = "", href) =>
  h(href ? "a" : "div", { class: `tile ${tone}`, href }, h("span", {}, name), h("b", {}, figure), small(detail));

// Kernel names and settings can fill a screen. Two lines show, and a click shows the rest.
const clamped = (...children) =>
  h("span", { class: "clamped", onclick: ({ currentTarget }) => currentTarget.classList.add("open") }, children);
const opName = (op) => clamped(h("b", {}, op));

// The params in which a row differs from the others of its benchmark are its `telling` ones.
function withTellingParams(records) {
  for (const alike of Map.groupBy(records, (row) => row.benchmark).values()) {
    const holders = Map.groupBy(
      alike.flatMap((row) => row.params),
      String,
    );
    const isShared = (param) => holders.get(String(param)).length === alike.length;
    for (const row of alike) row.telling = row.params.filter((param) => !isShared(param));
  }
  return records;
}

// A benchmark's name, with a link to its series. Only the params that all its rows share may be cut short.
function caseLink(row, run, isLinked = true) {
  const telling = row.telling?.length || row.params.length > 2 ? (row.telling ?? []) : row.params;
  const name = caseName({ ...row, params: telling });
  const others = settings(row.params.filter((param) => !telling.includes(param)));
  return [
    isLinked ? link("trend", { id: row.series_id, run }, name) : name,
    others && small(telling.length ? clamped(others) : others),
  ];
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

// `sql` is the query that gives the section's figures, or a function that gives it as the filters stand.
function section(title, { sql, bare }, ...children) {
  const shown = h("div", { class: "stack query" });
  const update = () => {
    const q = typeof sql === "function" ? sql() : sql;
    const onward = isLive ? link("sql", { q }, "Open in the console") : ["Paste this into ", command("sql"), "."];
    fill(shown, h("pre", { class: "sql" }, q), note(onward));
  };
  const toggle = ({ target }) => {
    target.ariaExpanded = String(!shown.isConnected);
    if (shown.isConnected) return shown.remove();
    update();
    target.parentElement.after(shown);
  };
  const follow = () => shown.isConnected && update();
  const button = sql && h("button", { class: "sql", "aria-expanded": "false", onclick: toggle }, "SQL");
  return h(
    "section",
    { class: bare ? "panel bare" : "panel", oninput: follow, onchange: follow },
    h("header", {}, title instanceof Element ? title : h("h2", {}, title), button),
    children,
  );
}

const notWritten = (what, ...words) =>
  notice(
    `This ${what} is not in the site`,
    ["A written site has the most recent ones. For this one: ", command(...words)],
    [command("dashboard", "--serve"), " shows any."],
  );

// Under a table that a written site has cut short.
const cutShort = (panel, ...words) =>
  panel.sql.endsWith(` LIMIT ${panel.rows.length}`) &&
  note(`A written site has the first ${count(panel.rows.length)} rows. All: `, command(...words));
