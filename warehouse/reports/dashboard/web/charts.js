// Small drawings are plain SVG, so that the overview and the lists need no library. Charts with axes are Vega-Lite.

const specs = new WeakMap();
const views = new Map();
let drawing = Promise.resolve();

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const palette = () => colour("palette").split(/,\s*/);
const extent = (values) =>
  values.reduce(
    ([low, high], value) => (value == null ? [low, high] : [Math.min(low, value), Math.max(high, value)]),
    [Infinity, -Infinity],
  );

// With a `step`, the values from its index on are in its colour.
function sparkline(values, step) {
  const [low, high] = extent(step ? [...values, step.before, step.after] : values);
  // A range of at least 10% keeps a quiet series from looking wild.
  const range = Math.max(high - low, step ? 0 : Math.abs(high) / 10) || 1;
  const x = (index) => (100 * index) / (values.length - 1);
  const y = (value) => 50 - (92 * (value - (low + high) / 2)) / range;
  const line = (from, to, kind) =>
    h("path", {
      class: kind,
      d: `M${values
        .slice(from, to)
        .map((value, index) => `${x(from + index)},${y(value)}`)
        .join("L")}`,
    });
  const parts = [line(0, step?.index)];
  if (step) {
    const at = x(step.index - 0.5);
    const [top, bottom] = extent([y(step.before), y(step.after)]);
    parts.push(
      h("rect", { x: at, y: top, width: 100 - at, height: bottom - top }),
      h("path", { class: "level", d: `M0,${y(step.before)}H100` }),
      line(step.index - 1, undefined, "after"),
    );
  }
  return h(
    "svg",
    {
      class: `spark ${step?.verdict ?? ""}`,
      viewBox: "0 0 100 100",
      preserveAspectRatio: "none",
      "aria-hidden": "true",
    },
    parts,
  );
}

// A change with its interval, on a scale from -reach to +reach.
function intervalMark({ delta_pct, ci_low, ci_high, verdict }, reach) {
  if (delta_pct == null) return null;
  const x = (pct) => `${50 + 50 * Math.max(-1, Math.min(1, pct / reach))}%`;
  return h(
    "svg",
    { class: `interval ${verdict}`, "aria-hidden": "true" },
    h("line", { class: "zero", x1: "50%", x2: "50%", y1: -8, y2: 30 }),
    ci_low != null && h("line", { x1: x(ci_low), x2: x(ci_high), y1: 11, y2: 11 }),
    h("circle", { cx: x(delta_pct), cy: 11, r: 4 }),
  );
}

const bar = (part) => h("div", { class: "bar" }, h("i", { style: `width: ${100 * part || 0}%` }));

// `part` is from -1 to 1, and above zero is slower.
function divergingBar(part) {
  const style = `width: ${50 * Math.abs(part)}%; margin-left: ${50 + 50 * Math.min(part, 0)}%`;
  return h("div", { class: `bar diverging ${part > 0 ? "slower" : "faster"}` }, h("i", { style }));
}

// `specFor` takes the width. Users' text goes only into a spec's data, where it is never evaluated.
function chart(description, specFor, onpick) {
  const element = h("div", { class: onpick ? "chart pickable" : "chart", role: "img", "aria-label": description });
  specs.set(element, { specFor, onpick });
  return element;
}

// Where a chart picks the nearest point, the item is the cell around it, and its datum is that point's mark.
const datumOf = (item) => item?.datum?.datum ?? item?.datum;

function showTip(handler, event, item, isWanted) {
  const text = isWanted && datumOf(item)?.tip;
  const tip = document.getElementById("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${Math.max(4, event.clientY - tip.offsetHeight - 12)}px`;
}

function chartTheme() {
  const text = {
    labelColor: colour("soft"),
    titleColor: colour("soft"),
    labelFontSize: 11,
    titleFontSize: 11,
    titleFontWeight: "normal",
  };
  return {
    background: null,
    font: getComputedStyle(document.body).fontFamily,
    view: { stroke: null },
    axis: { ...text, gridColor: colour("line"), domain: false, ticks: false, labelPadding: 6, titlePadding: 8 },
    legend: { ...text, orient: "top", title: null, labelFontSize: 12, labelLimit: 260, symbolOpacity: 1 },
    range: { category: palette() },
  };
}

async function drawChart(element) {
  const { specFor, onpick } = specs.get(element);
  await loadScript(site.charts);
  if (!element.isConnected) return;
  const width = element.clientWidth;
  const { layer: layers, ...own } = specFor(width);
  const spec = {
    width,
    padding: 2,
    autosize: { type: "fit-x", contains: "padding" },
    config: chartTheme(),
    ...own,
    // Vega warns of a layer with no data.
    layer: layers.filter(({ data }) => data.values.length),
  };
  const canvas = h("div", {});
  const { view } = await window.vegaEmbed(canvas, spec, { actions: false, renderer: "svg", tooltip: showTip });
  view.addEventListener("click", (event, item) => datumOf(item) && onpick?.(datumOf(item)));
  views.get(element)?.finalize();
  views.set(element, view);
  fill(element, canvas);
}

// Draws the charts that are new or, with `anew`, all of them.
function drawCharts(anew) {
  drawing = drawing.then(async () => {
    showTip();
    for (const [element, view] of views) {
      if (element.isConnected) continue;
      view.finalize();
      views.delete(element);
    }
    for (const element of document.querySelectorAll(".chart")) {
      if (anew || !views.has(element)) await drawChart(element).catch((error) => fill(element, trouble(error)));
    }
  });
  return drawing;
}

// For a page that will have a chart: the library loads while the answers are worked out.
const expectCharts = () => loadScript(site.charts).catch(() => {});

const layer = (values, mark, encoding) => ({ data: { values }, mark, encoding });
const TIP = { field: "tip" };

// A log axis with a label at each of `values` that has room.
function logAxis(field, axis, domain) {
  return {
    field,
    type: "quantitative",
    scale: { type: "log", nice: false, padding: 14, domain },
    axis: { ...axis, labelOverlap: "greedy", labelSeparation: 8, labelFlush: false },
  };
}

// Speedups on a log scale that always shows 1×.
function speedupAxis(speedups) {
  const domain = extent([...speedups, 0.8, 1.25]);
  const ratio = domain[1] / domain[0];
  const marks = ratio > 300 ? [1] : ratio > 6 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const values = [-4, -3, -2, -1, 0, 1, 2, 3, 4, 5].flatMap((power) => marks.map((mark) => mark * 10 ** power));
  return logAxis("y", { title: null, values, format: "~g", labelExpr: "datum.label + '×'" }, domain);
}

function sizeAxis(title, sizes) {
  const values = [...new Set(sizes)].sort((a, b) => a - b);
  const labelExpr = "datum.value < 1e5 ? datum.label : format(datum.value, '.3~s')";
  return logAxis("x", { title, values, format: ",", labelExpr });
}

// For curves of speedup by size, from values {name, x, y, low, high}. Shapes tell them apart as well as colours.
function curveChannels(width, sizeTitle, values) {
  const all = (...fields) => values.flatMap((value) => fields.map((field) => value[field]));
  const curve = lineChannel(width, values);
  return { x: sizeAxis(sizeTitle, all("x")), y: speedupAxis(all("y", "low", "high")), color: curve, shape: curve };
}

// Colours and shapes for lines, from values with a `name`.
function lineChannel(width, values) {
  const domain = [...new Set(values.map(({ name }) => name))];
  const legend = domain.length > 1 ? { columns: Math.max(1, Math.floor(width / 260)), labelLimit: 240 } : null;
  return { field: "name", type: "nominal", scale: { domain }, legend };
}

const parityLine = () =>
  layer([{ y: 1 }], { type: "rule", color: colour("ink"), opacity: 0.6 }, { y: { field: "y", type: "quantitative" } });
