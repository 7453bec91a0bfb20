// Draws the mesh. Triangles are filled by hand into a buffer of their numbers, which is far quicker
// than canvas paths, needs no WebGL, and also says which triangle is under the pointer.

const INK = "#26323f";
const MOST_OUTLINED = 40000;

class Painter {
  constructor(mesh) {
    this.mesh = mesh;
    this.screen = new Float64Array(mesh.points.length);
    this.canvas = document.createElement("canvas");
    this.context = this.canvas.getContext("2d", { willReadFrequently: true });
  }

  // `view` has the centre (x, y), the pixels to a unit of length, and the canvas's size.
  paint(view, colouring, { edges, lines }) {
    this.view = { ...view };
    this.project();
    const large = this.fill(colouring.claims);
    const curved = large.filter((t) => this.isCurved(t));
    this.colour(colouring, curved);
    if (edges) this.outline(large);
    this.strokeLine(0, INK, 1);
    if (lines) this.mesh.lineColours.forEach((colour, n) => this.strokeLine(n + 1, colour, 2));
  }

  triangleAt(x, y) {
    const { width, height } = this.view, inside = x >= 0 && x < width && y >= 0 && y < height;
    return inside ? this.owners[Math.floor(y) * width + Math.floor(x)] : -1;
  }

  project() {
    const { x, y, scale, width, height } = this.view, { points } = this.mesh, { screen } = this;
    for (let i = 0; i < points.length; i += 2) {
      screen[i] = (points[i] - x) * scale + width / 2;
      screen[i + 1] = (y - points[i + 1]) * scale + height / 2;
    }
    if (!this.owners || this.canvas.width !== width || this.canvas.height !== height) {
      Object.assign(this.canvas, { width, height });
      this.owners = new Int32Array(width * height);
      this.image = new ImageData(width, height);
    }
  }

  // Returns the triangles in view that are large enough to have their edges drawn.
  fill(claims) {
    const { width, height, ratio } = this.view, { corners, count } = this.mesh;
    const { screen, owners } = this, large = [];
    const claim = (pixel, t) => {
      if (owners[pixel] < 0 || claims[t] > claims[owners[pixel]]) owners[pixel] = t;
    };
    owners.fill(-1);
    for (let t = 0; t < count; t++) {
      let a = 2 * corners[3 * t], b = 2 * corners[3 * t + 1], c = 2 * corners[3 * t + 2], swap;
      const left = Math.min(screen[a], screen[b], screen[c]);
      const right = Math.max(screen[a], screen[b], screen[c]);
      if (right < 0 || left >= width) continue;
      if (screen[a + 1] > screen[b + 1]) (swap = a), (a = b), (b = swap);
      if (screen[b + 1] > screen[c + 1]) (swap = b), (b = c), (c = swap);
      if (screen[a + 1] > screen[b + 1]) (swap = a), (a = b), (b = swap);
      const ax = screen[a], ay = screen[a + 1], bx = screen[b], by = screen[b + 1];
      const cx = screen[c], cy = screen[c + 1];
      if (cy < 0 || ay >= height) continue;
      if (Math.max(right - left, cy - ay) > 4 * ratio) large.push(t);

      // Each takes the pixel at its centre at least, so that no poor triangle is too small to see.
      const x = (ax + bx + cx) / 3, y = (ay + by + cy) / 3;
      if (x >= 0 && x < width && y >= 0 && y < height) claim((y | 0) * width + (x | 0), t);
      for (let row = Math.max(Math.ceil(ay - 0.5), 0); row + 0.5 < cy && row < height; row++) {
        const level = row + 0.5, long = ax + ((level - ay) / (cy - ay)) * (cx - ax);
        const short = level < by
          ? ax + ((level - ay) / (by - ay)) * (bx - ax)
          : bx + ((level - by) / (cy - by)) * (cx - bx);
        const end = Math.min(Math.max(long, short) - 0.5, width);
        for (let column = Math.max(Math.ceil(Math.min(long, short) - 0.5), 0); column < end; column++)
          claim(row * width + column, t);
      }
    }
    return large;
  }

  colour({ levels, colours }, curved) {
    const { owners, context } = this, pixels = new Uint32Array(this.image.data.buffer);
    const channels = colours.flatMap((hex) => [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16)).concat(255));
    const palette = new Uint32Array(Uint8Array.from(channels).buffer);
    const traced = new Uint8Array(this.mesh.count);
    if (curved.length > MOST_OUTLINED) curved = [];
    for (const t of curved) traced[t] = 1;
    for (let pixel = 0; pixel < owners.length; pixel++) {
      const t = owners[pixel];
      pixels[pixel] = t < 0 || traced[t] ? 0 : palette[levels[t]];
    }
    context.putImageData(this.image, 0, 0);
    context.lineWidth = 1;
    context.lineJoin = context.lineCap = "round";
    for (const t of curved) {
      context.fillStyle = context.strokeStyle = colours[levels[t]];
      this.traceTriangle(context, t);
      context.fill();
      context.stroke();
    }
  }

  // Edges fade as triangles shrink, so that they never hide the colours.
  outline(large) {
    const { context, screen } = this, { corners } = this.mesh, { ratio } = this.view;
    if (large.length > MOST_OUTLINED) return;
    context.strokeStyle = INK;
    context.lineWidth = Math.max(1, 0.6 * ratio) * 0.99; // Hairlines are drawn much faster.
    for (const t of large) {
      const a = 2 * corners[3 * t], b = 2 * corners[3 * t + 1];
      const side = Math.hypot(screen[a] - screen[b], screen[a + 1] - screen[b + 1]) / ratio;
      context.globalAlpha = Math.min(0.03 + side / 110, 0.4);
      this.traceTriangle(context, t);
      context.stroke();
    }
    context.globalAlpha = 1;
  }

  strokeLine(number, colour, width) {
    const { context } = this, { lines, lineEnds } = this.mesh;
    context.beginPath();
    for (let edge = lineEnds[number - 1] ?? 0; edge < lineEnds[number]; edge++) {
      const [tail, head, middle] = lines.subarray(3 * edge, 3 * edge + 3);
      if (!this.mayShow(tail, head)) continue;
      context.moveTo(this.screen[2 * tail], this.screen[2 * tail + 1]);
      this.traceEdge(context, tail, head, middle);
    }
    context.strokeStyle = colour;
    context.lineWidth = width * this.view.ratio;
    context.stroke();
  }

  mayShow(tail, head) {
    const { screen } = this, { width, height } = this.view;
    const x = screen[2 * tail], y = screen[2 * tail + 1];
    const reach = Math.abs(screen[2 * head] - x) + Math.abs(screen[2 * head + 1] - y) + 4;
    return x > -reach && x < width + reach && y > -reach && y < height + reach;
  }

  isCurved(t) {
    const { midsides } = this.mesh;
    return midsides.length > 0 && Math.max(midsides[3 * t], midsides[3 * t + 1], midsides[3 * t + 2]) >= 0;
  }

  traceTriangle(context, t) {
    const { corners, midsides } = this.mesh, first = corners[3 * t];
    context.beginPath();
    context.moveTo(this.screen[2 * first], this.screen[2 * first + 1]);
    for (let i = 0; i < 3; i++)
      this.traceEdge(context, corners[3 * t + i], corners[3 * t + ((i + 1) % 3)], midsides[3 * t + i] ?? -1);
  }

  traceEdge(context, tail, head, middle) {
    const { screen } = this, x = screen[2 * head], y = screen[2 * head + 1];
    if (middle < 0) return context.lineTo(x, y);
    const control = (axis) => 2 * screen[2 * middle + axis] - (screen[2 * tail + axis] + screen[2 * head + axis]) / 2;
    context.quadraticCurveTo(control(0), control(1), x, y);
  }
}
