/** A press that moves by more pixels than this is no tap. */
const SLOP = 6;

/**
 * Reads the mouse and fingers on a map. Distances are in pixels.
 * @param {HTMLElement} surface
 * @param {{ tap(x: number, y: number): void, pan(dx: number, dy: number): void, zoom(factor: number): void }} map
 */
export function listenToGestures(surface, map) {
  /** @type {Map<number, { x: number, y: number }>} By pointer. */
  const presses = new Map();
  let isTap = false;
  surface.onpointerdown = ({ offsetX: x, offsetY: y, pointerId }) => {
    surface.setPointerCapture(pointerId);
    isTap = presses.set(pointerId, { x, y }).size === 1;
  };
  surface.onpointermove = ({ offsetX: x, offsetY: y, pointerId }) => {
    const from = presses.get(pointerId);
    isTap &&= !from || Math.hypot(x - from.x, y - from.y) <= SLOP;
    if (!from || isTap) return;
    const other = [...presses.values()].find((press) => press !== from);
    /** @param {{ x: number, y: number }} press */
    const spread = (press) => Math.max(1, Math.hypot(press.x - (other?.x ?? 0), press.y - (other?.y ?? 0)));
    if (other) map.zoom(spread({ x, y }) / spread(from));
    else map.pan(x - from.x, y - from.y);
    presses.set(pointerId, { x, y });
  };
  surface.onpointerup = ({ offsetX, offsetY, pointerId }) => {
    if (presses.delete(pointerId) && isTap) map.tap(offsetX, offsetY);
  };
  surface.onpointercancel = ({ pointerId }) => presses.delete(pointerId);
  surface.onwheel = (event) => {
    event.preventDefault();
    map.zoom(1.002 ** -event.deltaY);
  };
}
