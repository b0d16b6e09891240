// Buttons that rerun, bisect or accept. Where the page cannot do that, they show the command that does.

const flowRunAddress = (id) => `${site.prefect_url}/runs/flow-run/${encodeURIComponent(id)}`;
const flowRunLink = ({ flow_run_id }) =>
  flow_run_id &&
  site.prefect_url &&
  h("a", { class: "button", href: flowRunAddress(flow_run_id), rel: "noreferrer" }, "Open or rerun in Prefect");
const flags = (flag, values) => [...new Set(values)].flatMap((value) => [flag, value]);

async function perform(name, subject, outcome) {
  fill(outcome, waiting("Working…"));
  try {
    const { flow_run_id, message } = await (await post(`actions/${name}`, subject)).json();
    const flowRun =
      flow_run_id && h("a", { href: flowRunAddress(flow_run_id), rel: "noreferrer" }, "Open the flow run");
    const refresh = h("button", { onclick: show }, "Refresh the page");
    fill(outcome, h("p", { class: "row" }, flowRun ? ["Started.", flowRun] : [message, refresh]));
  } catch (error) {
    fill(outcome, trouble(error));
  }
}

function acceptForm({ subject }, outcome) {
  const why = h("input", { type: "text", placeholder: "Why is it intended?", "aria-label": "Note", maxlength: 2000 });
  const onsubmit = (event) => {
    event.preventDefault();
    perform("accept", { ...subject, note: why.value }, outcome);
  };
  fill(outcome, h("form", { class: "row filters", onsubmit }, why, h("button", {}, "Confirm")));
  why.focus();
}

// An offer is {name, title, subject, words}: the action, what the server is told, and the same as a command.
function actionBar(suite, offers, ...links) {
  const outcome = h("div", { class: "outcome", "aria-live": "polite" });
  const act = async (offer, button) => {
    if (!isLive || (offer.name !== "accept" && !site.suites.includes(suite)))
      return fill(outcome, note("In the suite's folder: ", command(...offer.words)));
    if (offer.name === "accept" && !offer.subject.undo) return acceptForm(offer, outcome);
    // A second click would start a second flow run.
    button.disabled = true;
    await perform(offer.name, offer.subject, outcome);
    button.disabled = offer.name !== "accept" && outcome.querySelector("a") != null;
  };
  const buttons = offers
    .filter(Boolean)
    .map((offer) => h("button", { onclick: ({ target }) => act(offer, target) }, offer.title));
  return [h("div", { class: "row filters" }, links, buttons), outcome];
}

function findingOffers(found) {
  const [{ finding_id, status, good_sha, bad_sha, commit_sha, benchmark, backend, is_open, is_primary }] = found;
  const subject = { finding: finding_id, status };
  const hasRange = good_sha && bad_sha && good_sha !== bad_sha && status !== "environment";
  const chosen = ["backend", "benchmark"].flatMap((field) =>
    flags(
      `--${field}`,
      found.map((row) => row[field]),
    ),
  );
  const undo = status === "accepted";
  return [
    hasRange && {
      name: "rerun",
      title: "Rerun in turns",
      subject,
      words: ["run", "--ref", bad_sha, "--against", good_sha, ...chosen],
    },
    hasRange &&
      is_open &&
      is_primary &&
      !commit_sha && {
        name: "bisect",
        title: "Bisect",
        subject,
        words: ["bisect", good_sha, bad_sha, "--backend", backend, "--benchmark", benchmark],
      },
    (is_open || undo) && {
      name: "accept",
      title: undo ? "Take the acceptance back" : "Accept",
      subject: { ...subject, undo },
      words: ["accept", finding_id, ...(undo ? ["--undo"] : [])],
    },
  ];
}

const isCommitted = (run) => run?.commit_sha != null && !run.dirty;

// `series` may be a run, which has no benchmark.
const rerunOffer = (run, { series_id, backend, benchmark }) =>
  isCommitted(run) && {
    name: "rerun",
    title: "Rerun",
    subject: { run: run.run_id, series: series_id },
    words: [
      ...["run", "--ref", run.commit_sha, "--backend", backend.replace(/:profile$/, "")],
      ...(benchmark ? ["--benchmark", benchmark] : []),
    ],
  };

const bisectOffer = (good, bad, { series_id, backend, benchmark, params, is_primary }) =>
  is_primary &&
  [good, bad].every(isCommitted) &&
  good.commit_sha !== bad.commit_sha && {
    name: "bisect",
    title: "Bisect",
    subject: { run: bad.run_id, earlier_run: good.run_id, series: series_id },
    words: [
      ...["bisect", good.commit_sha, bad.commit_sha, "--backend", backend, "--benchmark", benchmark],
      ...params.flatMap((param) => ["--param", param.join("=")]),
    ],
  };

const acceptOffer = (run, series, undo) => ({
  name: "accept",
  title: undo ? "Take the acceptance back" : "Accept",
  subject: { run: run.run_id, series: series.series_id, undo },
  words: [
    ...["accept", run.commit_sha ?? run.run_id],
    ...["benchmark", "suite", "backend", "host", "metric"].flatMap((field) => [`--${field}`, series[field]]),
    ...(undo ? ["--undo"] : []),
  ],
});
