// The vertical axes of the charts.
/* global roundStep */
/* exported linearAxis, logarithmicAxis */

/**
 * @typedef {object} Axis
 * @property {number[]} lines The values that get a grid line.
 * @property {(value: number) => number} share How far up a value is drawn, from 0 to 1.
 */

/**
 * @param {number[]} values
 * @returns {Axis}
 */
function linearAxis(values) {
  const highest = Math.max(0, ...values);
  const step = roundStep((highest || 4) / 4);
  const steps = Math.max(1, Math.ceil(highest / step));
  return {
    lines: Array.from({ length: steps + 1 }, (_, line) => line * step),
    share: (value) => value / step / steps,
  };
}

/**
 * For measures with spikes, which would press all else against the floor of a linear axis.
 * @param {number[]} values
 * @param {number} least Smaller values are drawn as this one.
 * @returns {Axis}
 */
function logarithmicAxis(values, least) {
  const power = (/** @type {number} */ value) => Math.log10(Math.max(value, least));
  const powers = (values.length ? values : [least]).map(power);
  const lowest = Math.floor(Math.min(...powers));
  const decades = Math.max(1, Math.ceil(Math.max(...powers)) - lowest);
  return {
    lines: Array.from({ length: decades + 1 }, (_, line) => 10 ** (lowest + line)),
    share: (value) => (power(value) - lowest) / decades,
  };
}
