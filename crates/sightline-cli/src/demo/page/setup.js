/**
 * What the server says of itself and of the rules, so that no number is written twice.
 * @typedef {object} Setup
 * @property {string} url
 * @property {string} webSocketUrl
 * @property {string} certificateHash
 * @property {string} inspector
 * @property {Rules} rules
 */

/**
 * In metres and seconds, but for the cooldown and a dash's length, which count inputs, and the crowd, which counts soldiers.
 * @typedef {Record<"tickRate" | "islandRadius" | "walkSpeed" | "shieldedSpeed" | "bankRadius" | "lanternRadius"
 *   | "wallClearance" | "gateWidth" | "dashSpeed" | "dashCost" | "dashLength" | "fullStamina"
 *   | "boltSpeed" | "boltRange" | "cooldown" | "damage" | "fullHealth" | "playerRange" | "crowd", number>
 *   & { lantern: [x: number, z: number], walls: [x: number, z: number][][] }} Rules
 */

/** @type {Setup} */
export const setup = await (await fetch("setup.json")).json();
export const { rules } = setup;
