// Instanced drawing: one call for all who share a model, and one more for their shadows.

import { Program } from "./program.js";

/** @import { Model } from "./model.js" */
/** @import { Gl } from "./program.js" */

/**
 * How one instance moves, each from 0 to 1 but for the stride, which is an angle.
 * @typedef {{ stride: number, pace: number, guard: number, fall: number }} Motion
 */

/** @typedef {readonly number[]} Colour Red, green, blue, and how much of the model takes that in place of its own. */

/** Each vertex and each instance is three vectors of four. */
const FLOATS = 12;

const VERTEX = `
layout(location = 0) in vec3 point;
layout(location = 1) in vec4 paint;   // And how much of it is the instance's colour.
layout(location = 2) in vec4 joint;   // The y and z that it turns about, its swing in walking, and its turn on guard.
layout(location = 3) in vec4 pose;    // A position and a yaw.
layout(location = 4) in vec4 colour;
layout(location = 5) in vec4 motion;
uniform float isShadow;
out vec3 fromEye;
flat out vec4 surface;

vec2 turn(vec2 point, float angle) {
  return vec2(point.x * cos(angle) - point.y * sin(angle), point.x * sin(angle) + point.y * cos(angle));
}

void main() {
  float stride = sin(motion.x), pace = motion.y, guard = motion.z, fall = motion.w * motion.w;
  vec3 at = point;
  at.yz = joint.xy + turn(at.yz - joint.xy, joint.z * stride * pace + joint.w * guard * (1.0 - fall));
  at.z += guard * (0.22 * joint.w + 0.05 * at.y) * stride;
  at.y += 0.06 * pace * abs(stride) + 0.001;
  at.yz = turn(at.yz, -1.5 * fall) + vec2(0.12, 0.7) * fall;
  at.zx = turn(at.zx, pose.w);
  at += pose.xyz;
  surface = vec4(mix(paint.rgb, colour.rgb * mix(vec3(1.0), paint.rgb, paint.a), max(paint.a, colour.a)), sunshine(at.xz));
  surface.rgb *= 1.0 - 0.5 * fall;
  fromEye = mix(at, at - SUN * max(at.y, 0.0) / SUN.y, isShadow) - eye;
  gl_Position = project(fromEye);
}`;

const FRAGMENT = `
uniform float isShadow;
in vec3 fromEye;
flat in vec4 surface;
out vec4 pixel;

void main() {
  vec3 normal = normalize(cross(dFdx(fromEye), dFdy(fromEye)));
  vec3 light = SKYLIGHT * (0.85 + 0.35 * normal.y) + SUNLIGHT * surface.a * max(0.0, dot(normal, SUN));
  // Less light gets down between the ranks.
  light *= 0.45 + 0.55 * smoothstep(0.0, 1.5, fromEye.y + eye.y);
  float metres = length(fromEye);
  pixel = mix(vec4(develop(surface.rgb * light, metres), 1.0), vec4(0.02, 0.05, 0.1, 0.55 * surface.a * (1.0 - haze(metres))), isShadow);
}`;

/** @param {Gl} gl */
export function batchProgram(gl) {
  return new Program(gl, VERTEX, FRAGMENT);
}

/** The instances of one model. */
export class Batch {
  #gl;
  #layout;
  #buffer;
  #indices;
  #instances = new Float32Array(64 * FLOATS);
  #count = 0;
  #isUploaded = false;

  /**
   * @param {Gl} gl
   * @param {Model} model
   */
  constructor(gl, model) {
    this.#gl = gl;
    this.#indices = model.indices.length;
    gl.bindVertexArray((this.#layout = gl.createVertexArray()));
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, new Uint16Array(model.indices), gl.STATIC_DRAW);
    attach(gl, 0);
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(model.vertices), gl.STATIC_DRAW);
    this.#buffer = attach(gl, 1);
  }

  get count() {
    return this.#count;
  }

  clear() {
    this.#count = 0;
  }

  /** @type {(x: number, y: number, z: number, yaw: number, colour: Colour, motion: Motion) => void} */
  add(x, y, z, yaw, colour, { stride, pace, guard, fall }) {
    const at = this.#count++ * FLOATS;
    if (at === this.#instances.length) {
      const grown = new Float32Array(2 * at);
      grown.set(this.#instances);
      this.#instances = grown;
    }
    const floats = this.#instances;
    floats[at] = x;
    floats[at + 1] = y;
    floats[at + 2] = z;
    floats[at + 3] = yaw;
    for (let part = 0; part < 4; part++) floats[at + 4 + part] = colour[part];
    floats[at + 8] = stride;
    floats[at + 9] = pace;
    floats[at + 10] = guard;
    floats[at + 11] = fall;
    this.#isUploaded = false;
  }

  draw() {
    const gl = this.#gl;
    if (this.#count === 0) return;
    gl.bindVertexArray(this.#layout);
    if (!this.#isUploaded) {
      gl.bindBuffer(gl.ARRAY_BUFFER, this.#buffer);
      gl.bufferData(gl.ARRAY_BUFFER, this.#instances, gl.DYNAMIC_DRAW, 0, this.#count * FLOATS);
      this.#isUploaded = true;
    }
    gl.drawElementsInstanced(gl.TRIANGLES, this.#indices, gl.UNSIGNED_SHORT, 0, this.#count);
  }
}

/**
 * Binds a new buffer to three attributes.
 * @param {Gl} gl
 * @param {0 | 1} divisor 0 for the vertices' attributes, and 1 for the instances'.
 */
function attach(gl, divisor) {
  const buffer = gl.createBuffer();
  gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
  for (let part = 0; part < 3; part++) {
    const location = 3 * divisor + part;
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, 4, gl.FLOAT, false, FLOATS * 4, part * 16);
    gl.vertexAttribDivisor(location, divisor);
  }
  return buffer;
}
