/**
 * Something that has happened to the client's view. Poses aren't changes: read them when
 * drawing.
 *
 * @typedef {(
 *   | { type: "reset" }
 *   | { type: "entered", netId: bigint }
 *   | { type: "left", netId: bigint, despawned: boolean }
 *   | { type: "covered", netId: bigint }
 *   | { type: "uncovered", netId: bigint }
 *   | { type: "pawn", netId: bigint | null }
 *   | { type: "boarded", netId: bigint, carrier: bigint | null }
 *   | { type: "fullSet", netId: bigint }
 *   | { type: "attribute", netId: bigint, attribute: number }
 *   | { type: "attributeRemoved", netId: bigint, attribute: number }
 *   | { type: "component", netId: bigint, key: number }
 *   | { type: "componentRemoved", netId: bigint, key: number }
 *   | { type: "state", key: number }
 *   | { type: "stateRemoved", key: number }
 *   | { type: "event", subject: bigint | null, kind: number, bytes: Uint8Array, tick: number }
 *   | { type: "ability", event: import("./wire/ability.js").AbilityEvent, tick: number }
 *   | { type: "spawnConfirmed", netId: bigint, spawn: import("./spawns.js").PredictedSpawn }
 *   | { type: "spawnWithdrawn", spawn: import("./spawns.js").PredictedSpawn }
 *   | { type: "markerAdded", netId: bigint }
 *   | { type: "markerRemoved", netId: bigint, despawned: boolean }
 *   | { type: "clip", clip: Uint8Array }
 * )} Change
 */

export {};
