export { Client } from "./client.js";
export { ClosedError } from "./closed.js";
export { connect } from "./connection.js";
export { FigureArrays } from "./figure.js";
export { yawOf } from "./pose.js";
export { DecodeError, Reader } from "./wire/reader.js";
export { Writer } from "./wire/writer.js";

/** @typedef {import("./change.js").Change} Change */
/** @typedef {import("./closed.js").CloseReason} CloseReason */
/** @typedef {import("./connection.js").Connection} Connection */
/** @typedef {import("./connection.js").ConnectOptions} ConnectOptions */
/** @typedef {import("./connection.js").Status} Status */
/** @typedef {import("./figure.js").Figure} Figure */
/** @typedef {import("./flight.js").Flight} Flight */
/** @typedef {import("./link.js").TransportKind} TransportKind */
/** @typedef {import("./marker.js").Marker} Marker */
/** @typedef {import("./pose.js").Pose} Pose */
/** @typedef {import("./prediction/baseline.js").Body} Body */
/** @typedef {import("./prediction/baseline.js").Prediction} Prediction */
/** @typedef {import("./replica.js").Replica} Replica */
/** @typedef {import("./spawns.js").PredictedSpawn} PredictedSpawn */
/** @typedef {import("./wire/ability.js").AbilityEvent} AbilityEvent */
/** @typedef {import("./wire/state.js").Attribute} Attribute */
/** @typedef {import("./wire/welcome.js").ClassInfo} ClassInfo */
