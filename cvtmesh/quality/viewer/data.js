// Unpacks what payload.py packed.

const TYPES = { float64: Float64Array, float32: Float32Array, int32: Int32Array };

async function unpack({ type, data }) {
  const text = atob(data);
  const deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const width = TYPES[type].BYTES_PER_ELEMENT, count = planes.length / width;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < width; plane++)
    for (let i = 0; i < count; i++) bytes[i * width + plane] = planes[plane * count + i];
  return new TYPES[type](bytes.buffer);
}

async function loadMesh(element) {
  const { arrays, ...mesh } = JSON.parse(element.textContent);
  element.remove();
  for (const [name, packed] of Object.entries(arrays)) mesh[name] = await unpack(packed);
  const corners = mesh.steps;
  for (let i = 3; i < corners.length; i++) corners[i] += corners[i - 3];
  return { ...mesh, corners, count: corners.length / 3 };
}

// Each triangle's place in a list of colours, and how strongly it claims a pixel that it shares.
function colouring(mesh, name) {
  const levels = new Int32Array(mesh.count), claims = new Float32Array(mesh.count);
  if (name === "region") {
    for (let t = 0; t < mesh.count; t++) levels[t] = mesh.region[t] + 1;
    return { levels, claims, colours: mesh.regions.colours };
  }
  const { low, high, ideal, colours } = mesh.measures[name], values = mesh[name];
  for (let t = 0; t < mesh.count; t++) {
    const level = ((values[t] - low) / (high - low)) * colours.length;
    levels[t] = Math.min(Math.max(level, 0), colours.length - 1);
    claims[t] = Math.abs(values[t] - ideal);
  }
  return { levels, claims, colours };
}
