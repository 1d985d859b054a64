// Other gateways at which a client can resume.

import { expect } from "./wire/reader.js";

/** @import { Reader } from "./wire/reader.js" */

/**
 * @typedef {object} Alternate
 * @property {string} address `HOST:PORT`.
 * @property {string | undefined} pin The SHA-256 of its certificate, in hex.
 */

const MAX_ALTERNATES = 3;
const PIN_SIZE = 32;

/**
 * Leaves out those whose address would make more of a URL than its host and port.
 * @param {Reader} reader
 * @returns {Alternate[]}
 */
export function readAlternates(reader) {
  const count = reader.u8();
  expect(count <= MAX_ALTERNATES, `${count} alternates are over the limit of ${MAX_ALTERNATES}`);
  const alternates = Array.from({ length: count }, () => {
    const [address, pin] = [reader.bytes(reader.u8()), reader.bytes(reader.u8())];
    expect(pin.length === 0 || pin.length === PIN_SIZE, `an alternate's pin is not of ${PIN_SIZE} bytes`);
    const digits = Array.from(pin, (byte) => byte.toString(16).padStart(2, "0")).join("");
    return { address: new TextDecoder().decode(address), pin: digits || undefined };
  });
  return alternates.filter(({ address }) => /^[\w.:[\]-]+:\d+$/.test(address));
}
