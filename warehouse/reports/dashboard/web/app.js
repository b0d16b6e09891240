// Shows the page that the address names. The files of this folder share one scope.

// From a page's name to an async function that takes the address's query and gives the page's elements.
const pages = new Map();
// Counts the pages that have been shown, so that a late answer knows that its page has gone.
let turn = 0;
let unfinished = [];

function address(page, query = {}) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${page}${text && "?"}${text}`;
}

function here() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { page, query: Object.fromEntries(new URLSearchParams(query)) };
}

const hereWith = (choices) => address(here().page, { ...here().query, ...choices });

// Keeps a choice in the address, so that a shared link shows the same. Back undoes it only if it `isStep`.
function remember(choices, isStep) {
  notePlace();
  if (isStep) history.pushState(null, "", hereWith(choices));
  else history.replaceState(history.state, "", hereWith(choices));
}

// What Back needs to find the reader's place again: how far the page was scrolled, and its tables unfolded.
const noteInHistory = (facts) => history.replaceState({ ...history.state, ...facts }, "");
const notePlace = () => noteInHistory({ scroll: scrollY });

function trouble(error) {
  if (error instanceof Refusal) return h("pre", { class: "warning", role: "alert" }, error.message);
  if (!(error instanceof Gone)) console.error(error);
  const cause =
    error instanceof Gone ? "A file is missing. The site has probably been written anew since you opened it." : error;
  return notice("This cannot be shown", String(cause), h("button", { onclick: () => location.reload() }, "Reload"));
}

// Stands in for elements that take longer than the rest of their page.
function later(elements, meanwhile) {
  const place = h("div", { class: "later" }, meanwhile);
  unfinished.push(elements.catch(trouble).then((parts) => fill(place, parts)));
  return place;
}

const waiting = (text) => h("p", { class: "note waiting" }, text);

async function show() {
  const mine = ++turn;
  const main = document.querySelector("main");
  const { page, query } = here();
  const top = history.state?.scroll ?? 0;
  unfinished = [];
  main.ariaBusy = "true";
  main.classList.add("leaving");
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.pages.split(" ").includes(page) ? "page" : null;
  }
  const build = pages.get(page) ?? (async () => notice("There is no such page", link("", {}, "Go to the overview")));
  const parts = await build(query).catch(trouble);
  if (mine !== turn) return;
  fill(main, parts).classList.remove("leaving");
  document.title = [main.querySelector("h1")?.textContent, "benchhouse"].filter(Boolean).join(" · ");
  scrollTo(0, top);
  const scrolled = scrollY;
  await drawCharts();
  while (mine === turn && unfinished.length) {
    await Promise.race(unfinished.map((part) => part.then(() => (unfinished = unfinished.filter((p) => p !== part)))));
    await drawCharts();
  }
  if (mine !== turn) return;
  if (scrollY === scrolled) scrollTo(0, top);
  main.ariaBusy = "false";
}

function start() {
  const source = isLive ? "Live from the warehouse." : `Written ${moment(site.written_at)} by benchhouse dashboard.`;
  fill(document.querySelector("footer"), `${source} Dates and times are UTC.`);
  history.scrollRestoration = "manual";
  addEventListener("click", notePlace, true);
  addEventListener("hashchange", show);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawCharts(true));
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) drawCharts(true);
    width = innerWidth;
  });
  show();
}
