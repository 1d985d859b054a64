// What everyone and everything on the island looks like.

import { Model } from "./model.js";

const [CLOTH, DARK_CLOTH, BRIGHT_CLOTH] = [[1, 1, 1, 1], [0.45, 0.45, 0.45, 1], [1.5, 1.5, 1.5, 1]];
const [SKIN, STEEL, GOLD] = [[0.62, 0.36, 0.22, 0], [0.42, 0.45, 0.5, 0], [1, 0.62, 0.12, 0]];
const [WOOD, LEATHER, CANVAS] = [[0.24, 0.13, 0.055, 0], [0.06, 0.04, 0.03, 0], [0.85, 0.78, 0.62, 0]];
const [STONE, FIRE, MAGIC] = [[0.13, 0.16, 0.21, 0], [9, 2.2, 0.3, 0], [4, 2, 9, 0]];

/** It is drawn tens of thousands of times, so it has under 80 triangles. */
function soldier() {
  const [model, arm] = [new Model(1.12), { joint: [1.1, 0.12, 0.07, 1.3] }];
  return model
    .pair((side) => model.limb(LEATHER, 3, [[side * 0.13, 0, 0, 0.09], [side * 0.12, 0.8, 0, 0.14]], { joint: [0.8, 0, side * 0.65, 0] }))
    .limb(CLOTH, 5, [[0, 0.62, 0, 0.27], [0, 1.28, 0, 0.35], [0, 1.42, 0, 0]], { flatten: 0.72 })
    .limb(SKIN, 4, [[0, 1.3, 0.03, 0.13], [0, 1.66, 0.02, 0.19]])
    .limb(STEEL, 5, [[0, 1.63, -0.01, 0.2], [0, 1.9, 0, 0]])
    .limb(BRIGHT_CLOTH, 3, [[0, 1.7, -0.36, 0], [0, 1.92, -0.04, 0.1], [0, 1.8, 0.14, 0]])
    .limb(BRIGHT_CLOTH, 6, [[0.28, 1, 0.22, 0.38], [0.37, 1, 0.34, 0]])
    .limb(WOOD, 3, [[-0.38, 0.3, 0.12, 0.03], [-0.38, 2.35, 0.12, 0.03]], arm)
    .limb(STEEL, 3, [[-0.38, 2.3, 0.12, 0.06], [-0.38, 2.65, 0.12, 0]], arm)
    .limb(DARK_CLOTH, 3, [[-0.26, 1.26, 0, 0.12], [-0.44, 0.96, 0.16, 0]]);
}

/** It is carried beside a soldier's spear. */
function banner() {
  const flag = [[0, 5.1, 0, 0.85], [0.2, 5.05, -1, 0.8], [-0.15, 4.95, -2, 0.7], [0.15, 4.8, -3.3, 0]];
  const model = new Model().limb(WOOD, 3, [[0, 0.6, 0, 0.06], [0, 6, 0, 0.05]]);
  model.limb(GOLD, 4, [[0, 5.9, 0, 0], [0, 6.1, 0, 0.17], [0, 6.5, 0, 0]]);
  return model.limb(BRIGHT_CLOTH, 2, flag, { joint: [5.1, 0, 0.06, 0], roll: 0.25 });
}

/**
 * @param {number} size
 * @param {number} brim
 * @param {number} crown The radius of the hat's top.
 */
function robed(size, brim, crown) {
  return new Model(size)
    .limb(CLOTH, 8, [[0, 0, 0, 0.5], [0, 1.25, 0, 0.26], [0, 1.4, 0, 0]], { joint: [1.3, 0, 0.1, 0] })
    .limb(SKIN, 6, [[0, 1.25, 0.03, 0.12], [0, 1.45, 0.03, 0.23], [0, 1.68, 0, 0.2]])
    .limb(DARK_CLOTH, 8, [[0, 1.6, 0, brim], [0, 1.7, 0, 0.24], [0, 2.15, -0.05, crown], [0, crown > 0.2 ? 2.15 : 2.45, -0.15, 0]]);
}

function wizard() {
  const staff = { joint: [1, 0.3, 0.2, 0] };
  return robed(1.25, 0.52, 0.1)
    .limb(WOOD, 4, [[-0.48, 0, 0.3, 0.04], [-0.48, 1.9, 0.3, 0.05]], staff)
    .limb([5, 5, 5, 1], 4, [[-0.48, 1.85, 0.3, 0], [-0.48, 2, 0.3, 0.14], [-0.48, 2.2, 0.3, 0]], staff);
}

/** Its deck is at the origin. */
function ship() {
  const model = new Model();
  return model
    .limb(WOOD, 6, [[0, -0.9, -7, 0], [0, -1.15, -6.4, 1.9], [0, -1.3, 0, 2.8], [0, -1.15, 5, 1.9], [0, 0.4, 9, 0]], { flatten: 0.55 })
    .limb(CANVAS, 10, [[0, 7, -9, 0], [0, 7, -6.5, 2.1], [0, 7, -2, 3.1], [0, 7, 3, 3.1], [0, 7, 7, 2], [0, 7, 9, 0]])
    .limb(GOLD, 10, [[0, 7, 0, 3.16], [0, 7, 1, 3.16]])
    .pair((side) => {
      model.limb(CANVAS, 4, [[side * 2.2, -1, 0, 2.6], [side * 8, -0.4, 0, 0]], { flatten: 0.06 });
      for (const along of [-4, 4]) model.limb(LEATHER, 3, [[side * 1.6, -0.3, along, 0.06], [side * 2, 5.6, along, 0.06]]);
    });
}

function titan() {
  const model = new Model(2.6);
  return model
    .limb(STONE, 6, [[0, 4, 0, 1.5], [0, 8.6, 0.3, 3], [0, 9.8, 0.2, 0]], { flatten: 0.65 })
    .limb(STONE, 5, [[0, 9, 0.7, 0.8], [0, 10.6, 0.8, 1], [0, 11.2, 0.6, 0]])
    .limb(FIRE, 6, [[0, 7.3, 1.3, 0.9], [0, 7.3, 2.3, 0]])
    .pair((side) => {
      model.limb(STONE, 5, [[side * 1.2, 0, 0, 0.9], [side * 0.9, 4.6, 0, 1.1]], { joint: [4.4, 0, side * 0.4, 0] });
      const arm = [[side * 3.9, 2.6, 0.6, 0], [side * 3.9, 3.6, 0.6, 1.1], [side * 3.6, 6, 0, 0.7], [side * 3.1, 8.6, 0.2, 1.3], [side * 3, 9.6, 0.2, 0]];
      model.limb(STONE, 5, arm, { joint: [8.4, 0.2, -side * 0.35, 0] });
      model.limb(FIRE, 4, [[side * 0.7, 10.4, 0.8, 0.3], [side * 1.6, 12.3, 0.6, 0]]);
    });
}

function tree() {
  const model = new Model().limb(WOOD, 4, [[0, 0, 0, 0.35], [0, 2.5, 0, 0.25]]);
  for (const tier of [0, 1, 2]) model.limb(CLOTH, 6, [[0, 1.6 + tier * 1.9, 0, 2.5 - tier * 0.6], [0, 5.2 + tier * 1.7, 0, 0]]);
  return model;
}

function tent() {
  return new Model()
    .limb(CANVAS, 8, [[0, 0, 0, 2.9], [0, 2, 0, 2.6]])
    .limb(CLOTH, 8, [[0, 1.9, 0, 3.1], [0, 3.3, 0, 1.1], [0, 4.8, 0, 0]]);
}

function lantern() {
  return new Model()
    .limb(LEATHER, 4, [[0, 0, 0, 0.14], [0, 3.4, 0, 0.08]])
    .limb(MAGIC, 6, [[0, 3.3, 0, 0], [0, 3.8, 0, 0.4], [0, 4.4, 0, 0]]);
}

/** By class, where they have one. */
export const MODELS = {
  soldier: soldier(),
  banner: banner(),
  player: wizard(),
  banker: robed(1.7, 0.42, 0.27),
  rogue: robed(1.3, 0.25, 0.05),
  sailor: robed(0.9, 0.3, 0.21),
  ship: ship(),
  titan: titan(),
  tree: tree(),
  tent: tent(),
  lantern: lantern(),
};
