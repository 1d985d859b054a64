import { DecodeError, MAX_TICK, expect } from "./reader.js";

/** @import { Reader } from "./reader.js" */

/**
 * @typedef {object} ClassInfo
 * @property {number} id
 * @property {string} name Empty for entities without a class.
 * @property {number} precision The size of a step, in metres.
 * @property {number} form What its rotations carry: 0 nothing, 1 yaw, 2 yaw and pitch, 3 everything.
 */
/**
 * `crowdPrecision` is `null` if the server has no crowd.
 * @typedef {{ tickRate: number, tick: number, classes: ClassInfo[], crowdPrecision: number | null }} Welcome
 */

export const PROTOCOL_VERSION = 2;

/**
 * @param {Reader} reader
 * @returns {Welcome}
 */
export function readWelcome(reader) {
  expect(reader.u8() === 0, "the first message is not a welcome");
  const version = reader.varint();
  if (version !== PROTOCOL_VERSION) {
    throw new DecodeError(`the server speaks version ${version}, and this client version ${PROTOCOL_VERSION}`);
  }
  const tickRate = reader.varint(1000, "the tick rate");
  const tick = reader.varint(MAX_TICK, "the tick");
  const classes = reader.list(readClass, 256).map((info, id) => ({ id, ...info }));
  expect(tickRate > 0, "the tick rate is 0");
  expect(classes.length > 0, "the welcome lists no class");
  const crowdPrecision = reader.remaining > 0 ? readCrowdPrecision(reader) : null;
  reader.finish();
  return { tickRate, tick, classes, crowdPrecision };
}

/** @param {Reader} reader */
function readCrowdPrecision(reader) {
  const precision = reader.f64();
  expect(precision >= 0.0625 && precision <= 16, "the crowd's precision is out of range");
  return precision;
}

/** @param {Reader} reader */
function readClass(reader) {
  const [name, precision, form] = [reader.text(64), reader.f64(), reader.u8()];
  expect(precision >= 0.0001 && precision <= 16, "a class's precision is out of range");
  expect(form <= 3, "a class has an unknown rotation form");
  return { name, precision, form };
}
