// Loads data and shows the page that the address names. The files of this folder share one scope.

const site = JSON.parse(document.body.dataset.contents);
// From a page's name to an async function that takes the address's query and gives the page's elements.
const pages = new Map();
const loading = new Map();
let turn = 0;

class Gone extends Error {}

function load(file) {
  if (!loading.has(file)) {
    const script = h("script", { src: `${site.folder}/${file}` });
    loading.set(
      file,
      new Promise((resolve, reject) => {
        script.onload = () => resolve(script.contents);
        script.onerror = () => {
          loading.delete(file);
          reject(new Gone(file));
        };
      }),
    );
    document.head.append(script);
  }
  return loading.get(file);
}

// A panel is {sql, columns}, with an array of values under each column's name.
function rows({ columns }) {
  const names = Object.keys(columns);
  return (columns[names[0]] ?? []).map((_, index) =>
    Object.fromEntries(names.map((name) => [name, columns[name][index]])),
  );
}

function address(page, query = {}) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${page}${text && "?"}${text}`;
}

function here() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { page, query: Object.fromEntries(new URLSearchParams(query)) };
}

// Keeps a choice in the address, so that a shared link shows the same.
function remember(choices) {
  const { page, query } = here();
  history.replaceState(null, "", address(page, { ...query, ...choices }));
}

function trouble(error) {
  if (!(error instanceof Gone)) console.error(error);
  const cause =
    error instanceof Gone
      ? "A file is missing. The site has probably been written anew since you opened it."
      : String(error);
  return notice("This cannot be shown", cause, h("button", { onclick: () => location.reload() }, "Reload"));
}

async function show() {
  const mine = ++turn;
  const main = document.querySelector("main");
  const { page, query } = here();
  main.ariaBusy = "true";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.pages.split(" ").includes(page) ? "page" : null;
  }
  const build = pages.get(page) ?? (async () => notice("There is no such page", link("", {}, "Go to the overview")));
  const parts = await build(query).catch(trouble);
  if (mine !== turn) return;
  fill(main, parts);
  document.title = [main.querySelector("h1")?.textContent, "benchhouse"].filter(Boolean).join(" · ");
  await drawCharts();
  if (mine === turn) main.ariaBusy = "false";
}

function start() {
  fill(
    document.querySelector("footer"),
    `Written ${moment(site.built_at)} by benchhouse dashboard. Dates and times are UTC.`,
  );
  addEventListener("hashchange", () => {
    scrollTo(0, 0);
    show();
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", show);
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) drawCharts();
    width = innerWidth;
  });
  show();
}
