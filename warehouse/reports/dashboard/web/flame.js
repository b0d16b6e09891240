// A flame graph, with callers above what they call. A click on a frame zooms in on it.

const FRAME_HEIGHT = 19;

function frameColour({ name, growth }, isDifferential) {
  if (isDifferential)
    return `color-mix(in srgb, var(--${growth > 0 ? "slower" : "faster"}) ${60 * Math.abs(growth)}%, var(--line))`;
  const shade = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 23, 0);
  return `color-mix(in srgb, var(--warm) ${22 + shade}%, var(--surface))`;
}

function flameSection(panel, isDifferential) {
  const frames = panel.rows;
  if (!frames.length) return null;
  const graph = h("div", { class: "flame", role: "img", "aria-label": "Flame graph" });
  const about = h("p", { class: "note frame", "aria-live": "polite" });
  const describe = ({ name, width, added }) =>
    `${name}: ${share(100 * width)}${isDifferential ? ` of B, and adds ${percent(100 * added)} of A's time` : ""}`;
  function zoom(root) {
    const boxes = frames.flatMap((frame) => {
      const left = Math.max(0, (frame.left - root.left) / root.width);
      const width = Math.min(1, (frame.left + frame.width - root.left) / root.width) - left;
      const style = `left: ${100 * left}%; width: ${100 * width}%; top: ${frame.depth * FRAME_HEIGHT}px;
        background: ${frameColour(frame, isDifferential)}`;
      const box = h("div", { style, title: describe(frame), onclick: () => zoom(frame) }, frame.name);
      return width > 0.002 ? [[box, frame.depth]] : [];
    });
    graph.style.height = `${(extent(boxes.map(([, depth]) => depth))[1] + 1) * FRAME_HEIGHT}px`;
    fill(
      graph,
      boxes.map(([box]) => box),
    );
    fill(about, root.depth > 0 && describe(root));
  }
  zoom(frames[0]);
  return section(
    isDifferential ? "Flame graph of the change" : "Flame graph",
    panel,
    h("div", { class: "flames" }, graph),
    about,
    note(
      isDifferential
        ? "Width is time in B. Orange grew, blue shrank, and what only A has is not drawn. "
        : "Width is time, and a frame hangs below what encloses it. ",
      "Click a frame to zoom in, and the top one to zoom out.",
    ),
  );
}
