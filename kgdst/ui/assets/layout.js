// Places new nodes among those already drawn, which never move. A box is {x, y, w, h}: its centre and size.

const EDGE_LENGTH = 80; // plus most of its name's width
const GRID = 20;

function overlap(a, b, gap = 0) {
  const across = (a.w + b.w) / 2 + gap - Math.abs(a.x - b.x);
  const down = (a.h + b.h) / 2 + gap - Math.abs(a.y - b.y);
  return across > 0 && down > 0 ? across * down : 0;
}

function side(a, b, x, y) {
  return (b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x);
}

function cross(a, b, c, d) {
  return side(a, b, c.x, c.y) * side(a, b, d.x, d.y) < 0 && side(c, d, a.x, a.y) * side(c, d, b.x, b.y) < 0;
}

function pierces(a, b, box) {
  if (Math.abs((a.x + b.x) / 2 - box.x) > (Math.abs(a.x - b.x) + box.w) / 2) return false;
  if (Math.abs((a.y + b.y) / 2 - box.y) > (Math.abs(a.y - b.y) + box.h) / 2) return false;
  return Math.abs(side(a, b, box.x, box.y)) < (Math.abs(b.y - a.y) * box.w + Math.abs(b.x - a.x) * box.h) / 2;
}

// Where an edge's name goes: midway between the two shapes, which sit `lift` above their boxes' centres.
function labelBox(edge) {
  const { a, b } = edge;
  return { x: (a.x + b.x) / 2, y: (a.y - a.lift + b.y - b.lift) / 2, w: edge.w, h: edge.w ? 11 : 0 };
}

// How bad a spot is for a box. Gives up as soon as it is worse than `bound`.
function cost(box, own, others, lines, labels, bound) {
  let total = own.length ? 0 : 0.1 * Math.hypot(box.x, box.y);
  for (const edge of own) {
    total += Math.abs(Math.hypot(edge.a.x - edge.b.x, edge.a.y - edge.b.y) - EDGE_LENGTH - 0.7 * edge.w) ** 1.5 / 12;
  }
  for (const other of others) {
    if (total >= bound) return total;
    const covered = overlap(box, other, 5);
    if (covered) total += 2000 + covered;
    total += (own.length ? 110000 : 900000) / (900 + (box.x - other.x) ** 2 + (box.y - other.y) ** 2);
  }
  for (const label of labels) if (overlap(box, label, 2)) total += 110;
  for (const line of lines) if (pierces(line.a, line.b, box)) total += 70;
  for (const edge of own) {
    if (total >= bound) return total;
    const label = labelBox(edge);
    if (edge.w && overlap(label, box, 2)) total += 110;
    for (const other of others) {
      if (edge.w && overlap(label, other, 2)) total += 110;
      if (other !== edge.a && other !== edge.b && pierces(edge.a, edge.b, other)) total += 70;
    }
    if (edge.w) for (const other of labels) if (overlap(label, other, 1)) total += 90;
    for (const line of lines) if (cross(edge.a, edge.b, line.a, line.b)) total += 35;
  }
  return total;
}

function settle(box, placed, edges, width, height) {
  placed.delete(box);
  const others = [...placed];
  const own = edges.filter(({ a, b }) => (a === box && placed.has(b)) || (b === box && placed.has(a)));
  const lines = edges.filter(({ a, b }) => placed.has(a) && placed.has(b));
  const labels = lines.filter((edge) => edge.w).map(labelBox);
  // A node with edges still to come keeps off the walls, so that its neighbours have room.
  const margin = own.length || !edges.some(({ a, b }) => a === box || b === box) ? 4 : 50;
  const right = Math.max(0, (width - box.w) / 2 - margin), bottom = (height - box.h) / 2 - margin;
  let best = { x: box.x, y: box.y, cost: box.x === undefined ? Infinity : cost(box, own, others, lines, labels, Infinity) };
  for (box.x = -right; box.x <= right; box.x += GRID) {
    for (box.y = -bottom; box.y <= bottom; box.y += GRID) {
      const here = cost(box, own, others, lines, labels, best.cost);
      if (here < best.cost) best = { x: box.x, y: box.y, cost: here };
    }
  }
  Object.assign(box, { x: best.x, y: best.y });
  placed.add(box);
}

// Gives x and y to each box that has none, inside a width x height area around the origin.
function layOut(boxes, edges, width, height) {
  const placed = new Set(boxes.filter((box) => box.x !== undefined));
  const waiting = boxes.filter((box) => !placed.has(box));
  const around = new Map(boxes.map((box) => [box, []]));
  for (const { a, b } of edges) around.get(a).push(b), around.get(b).push(a);
  const pull = (box) => around.get(box).reduce((sum, other) => sum + (placed.has(other) ? 10 : 1), 0);
  const order = [];
  while (waiting.length) {
    waiting.sort((a, b) => pull(b) - pull(a));
    order.push(waiting.shift());
    settle(order.at(-1), placed, edges, width, height);
  }
  for (let pass = 0; pass < 2; pass++) for (const box of order) settle(box, placed, edges, width, height);
}
