// The pawn's and its vehicle's poses and predicted components, which are one item so that they arrive together.

import { readLongPose } from "./longpose.js";
import { PoseChain } from "./pose.js";
import { expect } from "./reader.js";
import { readComponents } from "./state.js";

/** @import { LongPoseItem } from "./datagram.js" */
/** @import { Reader } from "./reader.js" */
/** @import { Remainder } from "./remainder.js" */
/** @import { Components } from "./state.js" */

/** @typedef {{ item: LongPoseItem, remainder: Remainder, components: Components }} BodyState */
/** @typedef {{ type: "prediction", pawn: BodyState, vehicle: BodyState | null }} PredictedState */

/** Of one entity's predicted components, with two bytes more for each. */
const MAX_PREDICTED_SIZE = 160;

/**
 * @param {Reader} reader
 * @param {number} tick
 * @returns {PredictedState}
 */
export function readPredictedState(reader, tick) {
  const [vehicles, chain] = [reader.u8(), new PoseChain()];
  expect(vehicles <= 1, "a pawn has more than one vehicle");
  const readBody = () => {
    const [item, components] = [readLongPose(reader, reader.u8(), chain, tick), readComponents(reader)];
    const size = components.reduce((sum, [, bytes]) => sum + 2 + bytes.length, 0);
    expect(size <= MAX_PREDICTED_SIZE, "predicted components are too large");
    expect(item.remainder, "a predicted pose has no remainder");
    return { item, remainder: item.remainder, components };
  };
  return { type: "prediction", pawn: readBody(), vehicle: vehicles ? readBody() : null };
}
