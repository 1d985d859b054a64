/**
 * Something that has happened to the client's view. `id` is a net id. Poses aren't changes: read them when
 * drawing.
 *
 * @typedef {(
 *   | { type: "reset" }
 *   | { type: "entered", id: bigint }
 *   | { type: "left", id: bigint, despawned: boolean }
 *   | { type: "pawn", id: bigint | null }
 *   | { type: "boarded", id: bigint, carrier: bigint | null }
 *   | { type: "fullSet", id: bigint }
 *   | { type: "attribute", id: bigint, attribute: number }
 *   | { type: "attributeRemoved", id: bigint, attribute: number }
 *   | { type: "component", id: bigint, key: number }
 *   | { type: "componentRemoved", id: bigint, key: number }
 *   | { type: "event", subject: bigint | null, kind: number, body: Uint8Array, tick: number }
 *   | { type: "ability", event: import("./wire/ability.js").AbilityEvent, tick: number }
 *   | { type: "markerAdded", id: bigint }
 *   | { type: "markerRemoved", id: bigint, despawned: boolean }
 * )} Change
 */

export {};
