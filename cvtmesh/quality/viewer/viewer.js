// The controls. While the view moves, the last picture is shifted; it is painted anew on resting.

const byId = (id) => document.getElementById(id);
const canvas = byId("mesh"), tip = byId("tip"), context = canvas.getContext("2d");
const mesh = await loadMesh(byId("payload"));
const painter = new Painter(mesh);
const extent = Math.max(...mesh.span) || 1;
const view = { x: 0, y: 0, scale: 1, width: 1, height: 1, ratio: 1 };
const pointers = new Map();
let colours, chosen = null, hovered = -1, wholeInView = true, rest = 0, paintTime = 0;

function element(tag, text = "", style = {}) {
  const made = Object.assign(document.createElement(tag), { textContent: text });
  Object.assign(made.style, style);
  return made;
}

function repaint() {
  const start = performance.now();
  painter.paint(view, colours, { edges: byId("edges").checked, lines: byId("lines").checked });
  canvas.setAttribute("aria-busy", "false");
  show();
  paintTime = performance.now() - start;
}

function moved() {
  hovered = -1;
  tip.hidden = true;
  canvas.setAttribute("aria-busy", "true");
  if (painter.view) show();
  clearTimeout(rest);
  rest = setTimeout(repaint, paintTime < 25 ? 0 : 120);
}

function show() {
  const painted = painter.view, zoom = view.scale / painted.scale;
  const left = (painted.x - view.x) * view.scale + (view.width - zoom * painted.width) / 2;
  const top = (view.y - painted.y) * view.scale + (view.height - zoom * painted.height) / 2;
  context.clearRect(0, 0, view.width, view.height);
  context.drawImage(painter.canvas, left, top, zoom * painted.width, zoom * painted.height);
  if (canvas.getAttribute("aria-busy") === "false") highlight();

  const most = (120 * view.ratio) / view.scale, decade = 10 ** Math.floor(Math.log10(most));
  const length = [5, 2, 1].find((step) => step * decade <= most * 1.001) * decade;
  byId("ruler").textContent = Number(length.toPrecision(1));
  byId("ruler").style.width = `${(length * view.scale) / view.ratio}px`;
}

function highlight() {
  const stroke = (colour, width) => {
    Object.assign(context, { strokeStyle: colour, lineWidth: width * view.ratio, lineJoin: "round", lineCap: "round" });
    context.stroke();
  };
  if (hovered >= 0) painter.traceTriangle(context, hovered), stroke(INK, 1.5);
  if (chosen?.triangle >= 0) painter.traceTriangle(context, chosen.triangle);
  else if (chosen?.place) {
    const x = (chosen.place[0] - view.x) * view.scale + view.width / 2;
    const y = (view.y - chosen.place[1]) * view.scale + view.height / 2;
    context.beginPath();
    context.arc(x, y, 10 * view.ratio, 0, 2 * Math.PI);
  } else return;
  stroke("white", 6);
  stroke("#0b57d0", 3);
}

function frame([left, bottom, right, top], margin) {
  const size = Math.max((right - left) / view.width, (top - bottom) / view.height) || extent / view.width;
  Object.assign(view, { x: (left + right) / 2, y: (bottom + top) / 2, scale: 1 / (size * margin) });
  wholeInView = false;
}

function fit() {
  frame([0, 0, ...mesh.span], 1.1);
  wholeInView = true;
  moved();
}

function boundsOf(nodes) {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  for (const node of nodes.filter((node) => node >= 0))
    for (const axis of [0, 1]) {
      box[axis] = Math.min(box[axis], mesh.points[2 * node + axis]);
      box[axis + 2] = Math.max(box[axis + 2], mesh.points[2 * node + axis]);
    }
  return box;
}

const cornersOf = (t) => mesh.corners.subarray(3 * t, 3 * t + 3);
const centreOf = (t) => [0, 1].map((axis) => cornersOf(t).reduce((sum, node) => sum + mesh.points[2 * node + axis], 0) / 3);

// A square about a place, of the size of the nearest triangle.
function surroundings([x, y]) {
  let nearest = 0, least = Infinity;
  mesh.corners.forEach((node, corner) => {
    const gap = (mesh.points[2 * node] - x) ** 2 + (mesh.points[2 * node + 1] - y) ** 2;
    if (gap < least) (least = gap), (nearest = Math.floor(corner / 3));
  });
  const [left, bottom, right, top] = boundsOf(cornersOf(nearest));
  const reach = Math.max(x - left, right - x, y - bottom, top - y) / 2;
  return [x - reach, y - reach, x + reach, y + reach];
}

function pan(dx, dy) {
  view.x -= dx / view.scale;
  view.y += dy / view.scale;
  wholeInView = false;
  moved();
}

function zoom(factor, [x, y] = [view.width / 2, view.height / 2]) {
  const scale = Math.min(Math.max(view.scale * factor, 20 / extent), 1e15 / extent);
  factor = scale / view.scale;
  view.scale = scale;
  pan((view.width / 2 - x) * (factor - 1), (view.height / 2 - y) * (factor - 1));
}

function goTo(button) {
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "true");
  const { triangle, line, x, y } = button.dataset;
  if (triangle) {
    chosen = { triangle: Number(triangle) };
    frame(boundsOf(cornersOf(chosen.triangle)), 7);
    [view.x, view.y] = centreOf(chosen.triangle);
  } else if (line) {
    const nodes = mesh.lines.subarray(3 * mesh.lineEnds[line], 3 * mesh.lineEnds[Number(line) + 1]);
    chosen = null;
    if (nodes.length) frame(boundsOf(nodes), 1.3);
  } else {
    chosen = { place: [x - mesh.origin[0], y - mesh.origin[1]] };
    frame(surroundings(chosen.place), 7);
  }
  moved();
}

function hover(event) {
  const settled = canvas.getAttribute("aria-busy") === "false";
  hovered = settled ? painter.triangleAt(...pixelOf(event)) : -1;
  tip.hidden = hovered < 0;
  if (settled) show();
  if (hovered < 0) return;
  const [left, bottom, right, top] = boundsOf(cornersOf(hovered));
  const size = Math.max(right - left, top - bottom) || extent;
  const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(size)), 0), 100);
  const centre = centreOf(hovered).map((offset, axis) => (mesh.origin[axis] + offset).toFixed(decimals));
  const rows = [["triangle", `#${hovered}`], ["at", `(${centre.join(", ")})`]];
  if (mesh.region[hovered] >= 0) rows.push(["region", mesh.regions.names[mesh.region[hovered]]]);
  for (const [name, { label, decimals }] of Object.entries(mesh.measures))
    rows.push([label, mesh[name][hovered].toFixed(mesh[name][hovered] < 10 ? decimals : 1)]);
  tip.replaceChildren(...rows.map((cells) => {
    const row = element("div");
    row.append(...cells.map((cell) => element("span", cell)));
    return row;
  }));
  const beside = (at, size, room) => `${Math.max(at + 16 + size < room ? at + 16 : at - 16 - size, 0)}px`;
  tip.style.left = beside(event.offsetX, tip.offsetWidth, canvas.clientWidth);
  tip.style.top = beside(event.offsetY, tip.offsetHeight, canvas.clientHeight);
}

function recolour() {
  const name = byId("measure").value;
  colours = colouring(mesh, name);
  if (name === "region") {
    const keys = mesh.regions.names.slice(0, 50).map((region, n) => [
      element("i", "", { background: colours.colours[n + 1] }), element("bdi", region),
    ]);
    byId("legend").replaceChildren(...keys.flat());
  } else {
    const { label, low, high } = mesh.measures[name];
    const ramp = element("i", "", { background: `linear-gradient(to right, ${colours.colours})` });
    const end = (value) => element("span", Number(value.toPrecision(3)));
    ramp.className = "ramp";
    byId("legend").replaceChildren(element("b", label), end(low), ramp, end(high));
  }
  moved();
}

function resize() {
  const ratio = Math.min(devicePixelRatio, 2);
  canvas.width = view.width = Math.max(Math.round(canvas.clientWidth * ratio), 1);
  canvas.height = view.height = Math.max(Math.round(canvas.clientHeight * ratio), 1);
  view.ratio = ratio;
  wholeInView ? fit() : moved();
}

const pixelOf = (event) => [event.offsetX * view.ratio, event.offsetY * view.ratio];

function drag(event) {
  const before = pointers.get(event.pointerId), now = pixelOf(event);
  const other = [...pointers.values()].find((pointer) => pointer !== before);
  const gap = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
  pointers.set(event.pointerId, now);
  if (other) zoom(gap(now) / gap(before), other);
  else pan(now[0] - before[0], now[1] - before[1]);
}

const KEYS = {
  "+": () => zoom(2), "=": () => zoom(2), "-": () => zoom(0.5), 0: fit,
  ArrowLeft: () => pan(80, 0), ArrowRight: () => pan(-80, 0), ArrowUp: () => pan(0, 80), ArrowDown: () => pan(0, -80),
};

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, pixelOf(event));
  hover(event);
};
canvas.onpointermove = (event) => (pointers.has(event.pointerId) ? drag(event) : hover(event));
canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
canvas.onmouseleave = hover;
canvas.ondblclick = (event) => zoom(3, pixelOf(event));
canvas.onkeydown = (event) => {
  if (!(event.key in KEYS) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key]();
};
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), pixelOf(event));
}, { passive: false });
for (const button of document.querySelectorAll("aside button")) button.onclick = () => goTo(button);
byId("in").onclick = () => zoom(2);
byId("out").onclick = () => zoom(0.5);
byId("fit").onclick = fit;
byId("measure").onchange = recolour;
byId("edges").onchange = byId("lines").onchange = moved;

byId("status").remove();
recolour();
resize();
new ResizeObserver(resize).observe(canvas);
