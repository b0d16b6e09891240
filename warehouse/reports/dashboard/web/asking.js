// Gets the answers to questions, from the server or from a written site's files. bundle.py has their format.

const site = JSON.parse(document.body.dataset.contents);
const isLive = !site.questions;
const scripts = new Map();

// A file of a written site is missing.
class Gone extends Error {}
// The request cannot be met, and the message says why.
class Refusal extends Error {}

function loadScript(src) {
  if (!scripts.has(src)) {
    const script = h("script", { src });
    scripts.set(
      src,
      new Promise((resolve, reject) => {
        script.onload = () => resolve(script.contents);
        script.onerror = () => {
          scripts.delete(src);
          reject(new Gone(src));
        };
      }),
    );
    document.head.append(script);
  }
  return scripts.get(src);
}

// While the machine measures, it says so and tries again, for as long as the reader stays on the page.
async function post(path, body) {
  const [banner, mine] = [document.getElementById("measuring"), turn];
  const request = { method: "POST", headers: { "X-Benchhouse": "1" }, body: JSON.stringify(body) };
  while (mine === turn) {
    // An address that holds the login cannot be fetched from.
    const response = await fetch(new URL(path, location.origin + location.pathname), request).catch(() => {
      throw new Refusal("The server does not answer. Is benchhouse still running?");
    });
    banner.hidden = response.status !== 503;
    if (response.ok) return response;
    const text = await response.text();
    const { measuring, refusal } = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : {};
    if (!measuring) throw new Refusal(refusal ?? text);
    fill(banner, "The machine is measuring, so this page waits until it has finished. ", small(measuring.join("; ")));
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
  throw new Refusal("The page was left.");
}

async function writtenBundle(question, key) {
  const found = Object.hasOwn(site.questions, question) && (await loadScript(site.questions[question]));
  if (!found?.files) return found;
  const file = Object.keys(found.files).find((name) => found.files[name].includes(key));
  return file && loadScript(file);
}

function panelIn(bundle, number, key) {
  const [shape, ...coded] = bundle.panels[number];
  const [sql, keyColumn, names] = bundle.shapes[shape];
  const columns = coded.map((column) => (Array.isArray(column) ? column : column.at.map((at) => column.values[at])));
  const keyed = keyColumn && { [keyColumn]: key };
  const cell = (row) => (name, at) => [name, columns[at][row]];
  return {
    sql: keyColumn ? sql.replaceAll("$1", () => sqlList([key])) : sql,
    rows: (columns[0] ?? []).map((_, row) => ({ ...keyed, ...Object.fromEntries(names.map(cell(row))) })),
  };
}

function answerIn(bundle, key) {
  if (!bundle || !Object.hasOwn(bundle.answers, key)) return null;
  const parts = Object.entries(bundle.answers[key]);
  const answer = Object.fromEntries(
    parts.map(([name, part]) => [name, Array.isArray(part) ? part[0] : panelIn(bundle, part, key)]),
  );
  if (answer.refusal) throw new Refusal(answer.refusal);
  return answer;
}

// An answer has panels, each {sql, rows}, and plain values. It is null for a key that is not known.
async function askEach(question, keys) {
  const shared = isLive && (await (await post(`answers/${question}`, { keys })).json());
  const texts = keys.map((key) => key.join("\n"));
  return Promise.all(texts.map(async (key) => answerIn(shared || (await writtenBundle(question, key)), key)));
}

const ask = async (question, ...key) => (await askEach(question, [key]))[0];
