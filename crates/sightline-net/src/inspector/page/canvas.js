/**
 * A canvas's context, cleared and measured in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function prepare(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  return { pen, width, height };
}

/**
 * The least of 1, 2 or 5 times a power of ten that is at least this.
 * @param {number} value
 */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

/**
 * Draws filled lines, with the newest value at the right edge.
 * @param {HTMLCanvasElement} canvas
 * @param {{ colour: string, values: number[] }[]} lines
 * @param {string} unit
 */
export function drawChart(canvas, lines, unit) {
  const { pen, width, height } = prepare(canvas);
  const [left, right, top, bottom] = [70, width - 14, 8, height - 14];
  const ceiling = roundUp(Math.max(0.01, ...lines.flatMap(({ values }) => values)));
  pen.textAlign = "right";
  for (const share of [0, 0.5, 1]) {
    const y = bottom - share * (bottom - top);
    pen.fillStyle = "#232c3d";
    pen.fillRect(left, y, right - left, 1);
    pen.fillStyle = "#8d9ab1";
    pen.fillText(`${Number((ceiling * share).toPrecision(3))} ${unit}`, left - 8, y + 4);
  }
  for (const { colour, values } of lines.filter((line) => line.values.length > 1)) {
    const step = (right - left) / (values.length - 1);
    pen.beginPath();
    values.forEach((value, index) => pen.lineTo(left + index * step, bottom - (value / ceiling) * (bottom - top)));
    [pen.strokeStyle, pen.fillStyle, pen.lineWidth, pen.lineJoin] = [colour, `${colour}22`, 1.25, "round"];
    pen.stroke();
    pen.lineTo(right, bottom);
    pen.lineTo(left, bottom);
    pen.fill();
  }
}
