// The graph view. The network is made once and kept on the element; each call updates it in place.

const ACCENT = "#e8590c";
const FONT = 13, EDGE_FONT = 10;
const AREA_PER_NODE = 10500; // square pixels that a node and its edges need to stay readable
const MOST_STRETCH = 1.8;
const GLYPHS = { box: "▭", dot: "●", diamond: "◆", triangle: "▲", square: "■" };

function loadVis(src) {
  return (globalThis.kgdstVis ??= new Promise((resolve, reject) => {
    document.head.append(el("script", { src, onload: resolve, onerror: reject }));
  }));
}

function create(parent) {
  const view = { canvas: el("div", { className: "canvas" }), places: new Map(), ruler: el("canvas").getContext("2d") };
  view.keys = el("div", { className: "keys" });
  view.empty = el("p", { className: "empty" });
  view.footer = el("div", { className: "footer" });
  view.tidy = el("button", { className: "tidy", title: "Lay the graph out afresh and reset the zoom" }, "Tidy");
  view.tidy.onclick = () => { view.places.clear(); view.steered = false; draw(view); };
  view.root = el("div", { className: "graph" }, el("div", { className: "stage" }, view.canvas, view.empty, view.keys),
    el("div", { className: "below" }, view.footer, view.tidy));
  view.root.view = view;
  parent.append(view.root);
  return view;
}

function connect(view) {
  view.nodes = new vis.DataSet();
  view.edges = new vis.DataSet();
  view.network = new vis.Network(view.canvas, { nodes: view.nodes, edges: view.edges }, {
    physics: false,
    layout: { improvedLayout: false },
    edges: { smooth: false, chosen: false },
    interaction: { tooltipDelay: 150, zoomSpeed: 0.5, selectConnectedEdges: false },
  });
  view.network.on("click", ({ nodes }) => nodes.length && view.send("event", nodes[0]));
  view.network.on("zoom", () => (view.steered = true));
  view.network.on("dragEnd", ({ nodes }) => {
    if (!nodes.length) view.steered = true;
    for (const id of nodes) view.places.set(id, view.network.getPosition(id));
  });
  // A new width needs a new layout, and a new theme new colours.
  new ResizeObserver(() => {
    if (Math.abs(view.canvas.clientWidth - view.width) > 30) view.places.clear(), draw(view);
  }).observe(view.canvas);
  view.root.ontransitionend = (event) => event.propertyName === "color" && event.target === view.root && draw(view);
}

function measure(view, node, face) {
  view.ruler.font = `bold ${FONT}px ${face}`;
  const text = view.ruler.measureText(node.label).width;
  if (node.shape === "box") return { w: text + 14, h: FONT + 14, lift: 0 };
  // Room for the largest size, as scores change while places stay.
  return { w: Math.max(text, 30), h: 2 * Math.max(node.size, 10) + FONT + 6, lift: (FONT + 6) / 2 };
}

function draw(view) {
  const { data } = view, style = getComputedStyle(view.root), face = style.fontFamily;
  const [width, height] = [(view.width = view.canvas.clientWidth), data.height];
  if (!width) return;
  let stretch = Math.max(1, Math.sqrt((data.nodes.length * AREA_PER_NODE) / (width * height)));
  const given = ({ place }) => place && { x: (place[0] - 0.5) * (width * stretch - 110), y: (place[1] - 0.5) * (height * stretch - 80) };
  // Boxes that come with their places cannot step aside, so on a narrow screen they get more room.
  const fixed = data.nodes.filter((node) => node.place && node.shape === "box");
  const crowded = () => fixed.map((node) => ({ ...measure(view, node, face), ...given(node) }))
    .some((box, i, all) => all.slice(0, i).some((other) => overlap(box, other, -2)));
  while (stretch < MOST_STRETCH && crowded()) stretch += 0.05;
  const boxes = new Map();
  for (const node of data.nodes) {
    const box = measure(view, node, face);
    const place = view.places.get(node.id) ?? given(node);
    boxes.set(node.id, place ? { ...box, x: place.x, y: place.y + box.lift } : box);
  }
  view.ruler.font = `${EDGE_FONT}px ${face}`;
  const lines = data.edges.map((edge) => (
    { edge, a: boxes.get(edge.from), b: boxes.get(edge.to), w: view.ruler.measureText(edge.label).width }
  ));
  layOut([...boxes.values()], lines, width * stretch, height * stretch);
  view.places = new Map([...boxes].map(([id, box]) => [id, { x: box.x, y: box.y - box.lift }]));

  const ink = style.color, paper = style.backgroundColor;
  const dimmed = data.edges.some((edge) => edge.lit);
  replace(view.nodes, data.nodes.map((node) => {
    const border = node.lit ? ACCENT : node.bold || node.shape === "box" ? ink : "#888";
    const color = { background: node.color, border };
    const boxed = node.shape === "box";
    return {
      id: node.id, label: node.label, title: node.title, shape: node.shape, size: node.size, ...view.places.get(node.id),
      color: { ...color, highlight: { ...color, border: ACCENT } },
      borderWidth: node.lit ? 3 : node.bold ? 2.5 : 1, borderWidthSelected: 3,
      opacity: dimmed && !node.lit ? 0.45 : 1,
      font: { size: FONT, face, color: boxed ? node.ink : ink, strokeWidth: boxed ? 0 : 3, strokeColor: paper },
      labelHighlightBold: false,
    };
  }));
  // An edge's name is left to its tooltip where it would cover something.
  const taken = [...boxes.values()];
  lines.sort((first, second) => second.edge.lit - first.edge.lit);
  replace(view.edges, lines.map((line) => {
    const { edge } = line, box = labelBox(line);
    const fits = line.w > 0 && (edge.lit || !taken.some((other) => overlap(box, other, -1)));
    if (fits) taken.push(box);
    return {
      ...edge, label: fits ? edge.label : " ", title: edge.title || undefined, width: edge.lit ? 3 : 1,
      color: { color: edge.lit ? ACCENT : "#8b93a1", opacity: dimmed && !edge.lit ? 0.35 : 0.9 },
      font: { size: EDGE_FONT, face, color: ink, strokeWidth: 3, strokeColor: paper },
    };
  }));
  if (!view.steered) {
    const reach = Math.max(1, ...taken.map((box) => Math.max((2 * Math.abs(box.x) + box.w) / width, (2 * Math.abs(box.y) + box.h) / height)));
    view.network.moveTo({ position: { x: 0, y: 0 }, scale: reach > 1 ? 0.98 / reach : 1 });
  }
  view.network.redraw();
  view.drawn = data;
  view.root.dataset.drawn = data.nodes.length;
}

// Touches only what changed.
function replace(dataset, items) {
  const ids = new Set(items.map((item) => item.id));
  dataset.remove(dataset.getIds().filter((id) => !ids.has(id)));
  dataset.update(items.filter((item) => JSON.stringify(item) !== JSON.stringify(dataset.get(item.id))));
}

function describe(view) {
  const { data } = view, { scale } = data;
  view.canvas.style.height = `${data.height}px`;
  view.empty.textContent = data.nodes.length ? "" : data.empty;
  // A canvas is blank to a keyboard and a screen reader, so each node also has a button, seen when focused.
  const focused = view.root.getRootNode().activeElement?.dataset.node;
  view.keys.replaceChildren(...data.nodes.map((node) => {
    const button = el("button", { onclick: () => view.send("event", node.id) }, node.title.replaceAll("\n", " · "));
    button.onfocus = () => view.nodes?.get(node.id) && view.network.selectNodes([node.id]);
    button.dataset.node = node.id;
    return button;
  }));
  [...view.keys.children].find((button) => button.dataset.node === focused)?.focus();
  const bar = el("span", { className: "bar", title: `Square-root scale: the middle is ${(scale.top / 4).toPrecision(2)}` });
  bar.style.background = `linear-gradient(to right, ${scale.colours})`;
  view.footer.parentElement.style.visibility = data.nodes.length ? "" : "hidden";
  view.footer.replaceChildren(
    el("span", {}, `${scale.name}: 0 `, bar, ` ${scale.top.toPrecision(2)}`),
    ...data.legend.map(([shape, name]) => el("span", {}, `${GLYPHS[shape]} ${name}`)),
    el("span", { className: "caption" }, data.caption),
  );
}

export default function ({ data, parentElement, setTriggerValue }) {
  const view = parentElement.querySelector(".graph")?.view ?? create(parentElement);
  view.send = setTriggerValue;
  const seen = JSON.stringify(data);
  if (seen === view.seen) return;
  Object.assign(view, { data, seen });
  describe(view);
  loadVis(data.script).then(() => {
    if (!view.network) connect(view);
    draw(view);
  });
}
