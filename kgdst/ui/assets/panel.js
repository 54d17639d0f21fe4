// The views that show users' and Wikidata's text: the chat log, the frame, a node's card and a table.

const VIEWS = {
  log(data, send) {
    const rows = data.turns.flatMap((turn, index) => [
      turn.divider && el("div", { className: "divider" }, turn.divider),
      el("div", { className: `turn ${turn.speaker}${index === data.viewing ? " viewing" : ""}${index > data.viewing ? " later" : ""}` },
        el("button", { className: "said", title: "Show the state after this turn", ariaPressed: index === data.viewing, onclick: () => send({ view: index }) },
          el("small", {}, turn.who), el("span", { dir: "auto" }, turn.text)),
        el("button", { className: "edit", title: "Edit this turn", ariaLabel: `Edit turn ${index + 1}`, onclick: () => send({ edit: index }) }, "✎")),
    ]);
    return [data.heading && el("p", { className: "hint" }, data.heading), ...rows, data.pending && el("div", { className: "divider" }, data.pending)];
  },

  frame(data, send) {
    const value = (entry, side) => {
      const bar = el("span", { className: "meter" });
      bar.style.width = `${100 * (entry.confidence ?? 0)}%`;
      return el("button", { className: `value ${entry.kind}`, disabled: entry.kind === "removed", ariaPressed: entry.lit, title: "Show why", onclick: () => send({ side, slot: entry.slot, value: entry.value }) },
        el("span", { className: "line" },
          el("span", { className: "name", dir: "auto" }, entry.value),
          entry.details && el("span", { className: "details" }, entry.details),
          entry.change && el("span", { className: "change" }, entry.change),
          "confidence" in entry && el("span", { className: "number", title: "Confidence" }, entry.confidence.toFixed(2))),
        bar,
        entry.lit && el("span", { className: "why" }, entry.why));
    };
    return [el("div", { className: "sides" }, ...data.sides.map((side, number) => el("section", { className: "frame" },
      el("h3", {}, side.title), el("p", { className: "hint" }, side.subtitle),
      ...side.slots.flatMap(([slot, entries]) => [el("h4", {}, slot), ...entries.map((entry) => value(entry, number))]),
      !side.slots.length && el("p", { className: "hint" }, data.empty))))];
  },

  card(data, send) {
    return [
      el("h3", { dir: "auto" }, data.label, el("button", { className: "close", ariaLabel: "Close", onclick: () => send("close") }, "✕")),
      ...data.lines.map((line) => el("p", { dir: "auto" }, line)),
      /^Q\d+$/.test(data.id) && el("p", {}, el("a", { href: `https://www.wikidata.org/wiki/${data.id}`, target: "_blank", rel: "noreferrer" }, `${data.id} on Wikidata`)),
    ];
  },

  table(data, send) {
    const cell = (content, row, column) => typeof content === "number"
      ? el("td", { className: "number" }, Number.isInteger(content) ? String(content) : content.toFixed(4))
      : el("td", { dir: "auto" }, !column && data.ids.length ? el("button", { onclick: () => send(data.ids[row]) }, content) : content);
    const heading = (name, column) => el("th", { scope: "col", className: typeof data.rows[0]?.[column] === "number" ? "number" : "" }, name);
    return [el("table", {},
      el("thead", {}, el("tr", {}, ...data.columns.map(heading))),
      el("tbody", {}, ...data.rows.map((cells, row) => el("tr", {}, ...cells.map((content, column) => cell(content, row, column))))))];
  },
};

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".panel") ?? parentElement.appendChild(el("div", { className: `panel ${data.kind}-panel`, tabIndex: 0 }));
  root.send = setTriggerValue;
  const seen = JSON.stringify(data);
  if (seen === root.seen) return;
  root.seen = seen;
  const buttons = () => [...root.querySelectorAll("button")];
  const focused = buttons().indexOf(parentElement.activeElement);
  root.style[data.kind === "log" ? "height" : "maxHeight"] = `${data.height}px`;
  root.replaceChildren(...VIEWS[data.kind](data, (event) => root.send("event", event)).filter(Boolean));
  buttons()[focused]?.focus({ preventScroll: true });
  if (data.kind === "log" && data.viewing === data.turns.length - 1) root.scrollTop = root.scrollHeight;
}
