// Shapes. The canvas is scaled so that a unit is a metre, with x to the right and z down.

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {string | CanvasGradient} Paint */

export const TAU = 2 * Math.PI;
export const GOLD = "#ffd27a";
export const SHADOW = "#04121a55";

/** @param {HTMLCanvasElement} canvas */
export function penOf(canvas) {
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("the browser gives no canvas to draw on");
  return pen;
}

/**
 * Gives a canvas as many pixels as it covers, and returns how many that is to each of the window's.
 * @param {HTMLCanvasElement} canvas
 */
export function fitToWindow(canvas) {
  const density = Math.min(devicePixelRatio, 2);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * density));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  return density;
}

/** @type {(pen: Pen, paint: Paint, x: number, z: number, width: number, height?: number) => void} By its radii. */
export const oval = (pen, paint, x, z, width, height = width) => {
  pen.fillStyle = paint;
  pen.beginPath();
  pen.ellipse(x, z, width, height, 0, 0, TAU);
  pen.fill();
};

/** @type {(pen: Pen, paint: Paint, width: number, x: number, z: number, radius: number, from?: number, to?: number) => void} */
export const ring = (pen, paint, width, x, z, radius, from = 0, to = TAU) => {
  pen.strokeStyle = paint;
  pen.lineWidth = width;
  pen.beginPath();
  pen.arc(x, z, radius, from, to);
  pen.stroke();
};

/** @type {(pen: Pen, paint: Paint, width: number, x: number, z: number, toX: number, toZ: number) => void} */
export const line = (pen, paint, width, x, z, toX, toZ) => {
  pen.strokeStyle = paint;
  pen.lineWidth = width;
  pen.lineCap = "round";
  pen.beginPath();
  pen.moveTo(x, z);
  pen.lineTo(toX, toZ);
  pen.stroke();
};

/** @type {(pen: Pen, paint: Paint, outline: Path2D) => void} */
export const shape = (pen, paint, outline) => {
  pen.fillStyle = paint;
  pen.fill(outline);
};

/** @type {(pen: Pen, hue: number, strength: number, x: number, z: number, radius: number) => void} */
export const glow = (pen, hue, strength, x, z, radius) => {
  const light = pen.createRadialGradient(x, z, 0, x, z, radius);
  light.addColorStop(0, `hsl(${hue} 100% 72% / ${strength})`);
  light.addColorStop(0.4, `hsl(${hue} 100% 62% / ${strength * 0.35})`);
  light.addColorStop(1, `hsl(${hue} 100% 60% / 0)`);
  oval(pen, light, x, z, radius);
};

/** @type {(pen: Pen, x: number, z: number, draw: () => void) => void} Draws with the origin moved. */
export const at = (pen, x, z, draw) => {
  pen.save();
  pen.translate(x, z);
  draw();
  pen.restore();
};

/** @type {(pen: Pen, paint: Paint, height: number, text: string, x: number, z: number) => void} */
export const label = (pen, paint, height, text, x, z) =>
  at(pen, x, z, () => {
    // Browsers round and limit tiny font sizes.
    pen.scale(height / 12, height / 12);
    Object.assign(pen, { font: "600 12px Inter, system-ui, sans-serif", textAlign: "center", lineJoin: "round" });
    Object.assign(pen, { lineWidth: 3, strokeStyle: "#06141cb0", fillStyle: paint });
    pen.strokeText(text, 0, 0, 160);
    pen.fillText(text, 0, 0, 160);
  });

const HUES = [4, 24, 172, 196, 218, 262, 292, 332];

/**
 * A player's colour, which is the same on every screen.
 * @param {bigint} id
 */
export function hueOf(id) {
  return HUES[Number(id % BigInt(HUES.length))];
}

/**
 * Numbers from 0 to 1 that are the same for the same seed.
 * @param {number} seed
 */
export function scatter(seed) {
  let count = 0;
  return () => Math.abs(Math.sin(seed * 12.9898 + ++count * 78.233) * 43758.5453) % 1;
}
