// The island, the sea and the sky: one triangle over the window, which finds the ground under each pixel.

import { scatter } from "../draw/pen.js";
import { rules } from "../setup.js";
import { Program } from "./program.js";

/** @import { Gl } from "./program.js" */

const GRAIN_SIZE = 256;

const VERTEX = `
out vec3 ray;
void main() {
  vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0, slope = corner / lens;
  ray = vec3(slope.x, slope.y * tilt.x - tilt.y, -slope.y * tilt.y - tilt.x);
  gl_Position = vec4(corner, 0.0, 1.0);
}`;

const FRAGMENT = `
uniform float radius, bank;
uniform vec3 lantern;
in vec3 ray;
out vec4 pixel;

vec3 meadow(vec2 place, vec4 broad, vec4 fine) {
  vec3 grass = mix(vec3(0.06, 0.135, 0.03), vec3(0.17, 0.21, 0.05), smoothstep(0.25, 0.75, broad.r));
  // The armies have trampled the ground where they meet.
  float trampled = 1.0 - length(place / vec2(46.0, radius * 0.78)) + (broad.g - 0.5) * 1.3 + (fine.g - 0.5) * 0.7;
  return mix(grass, vec3(0.25, 0.19, 0.105), 0.85 * smoothstep(0.0, 0.55, trampled));
}

vec3 sea(float offshore, vec4 fine) {
  vec3 water = mix(vec3(0.04, 0.33, 0.32), vec3(0.006, 0.075, 0.2), 1.0 - exp(-offshore / 26.0));
  float surf = smoothstep(0.6, 1.0, sin(offshore * 0.9 + seconds * 1.1 + fine.r * 7.0)) * exp(-offshore / 5.0);
  return water * (0.75 + 0.5 * fine.b) + 0.6 * (surf + exp(-offshore * 1.2));
}

void main() {
  vec3 fromEye = ray * eye.y / max(-ray.y, 1e-4);
  vec2 place = eye.xz + fromEye.xz;
  vec4 broad = texture(grain, place / 310.0), fine = texture(grain, place / 37.0);
  float blades = texture(grain, place / 4.3).r, middle = length(place);
  float offshore = middle - radius - 2.0 - broad.b * 14.0;

  vec3 ground = mix(meadow(place, broad, fine), vec3(0.52, 0.43, 0.27), smoothstep(-11.0, -7.0, offshore + fine.r * 4.0));
  ground = mix(ground, vec3(0.27, 0.26, 0.24) * (0.8 + 0.2 * smoothstep(0.0, 0.15, fract(middle / 1.5))), step(middle, bank));
  ground *= 0.55 + 0.45 * fine.r + 0.45 * blades;
  ground += vec3(0.08, 0.01, 0.2) * (1.0 - smoothstep(lantern.z - 1.0, lantern.z, distance(place, lantern.xy)));
  ground = mix(ground, sea(max(offshore, 0.0), fine), smoothstep(-0.4, 0.4, offshore));

  vec3 light = ground * (SKYLIGHT + SUNLIGHT * SUN.y * sunshine(place));
  vec3 sky = mix(HAZE, vec3(0.2, 0.42, 0.95), smoothstep(0.0, 0.25, normalize(ray).y));
  pixel = vec4(ray.y < 0.0 ? develop(light, length(fromEye)) : develop(sky, 0.0), 1.0);
}`;

export class Land {
  #gl;
  #program;

  /** @param {Gl} gl It keeps the grain bound, for every shader. */
  constructor(gl) {
    this.#gl = gl;
    this.#program = new Program(gl, VERTEX, FRAGMENT);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, GRAIN_SIZE, GRAIN_SIZE, 0, gl.RGBA, gl.UNSIGNED_BYTE, grain());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
    gl.generateMipmap(gl.TEXTURE_2D);
  }

  /** @param {Record<string, number[]>} uniforms */
  draw(uniforms) {
    const { islandRadius, bankRadius, lantern, lanternRadius } = rules;
    this.#program.use({ ...uniforms, radius: [islandRadius], bank: [bankRadius], lantern: [...lantern, lanternRadius] });
    this.#gl.bindVertexArray(null);
    this.#gl.drawArrays(this.#gl.TRIANGLES, 0, 3);
  }
}

/** Four channels of cloudy noise that tiles. */
function grain() {
  const [texels, random] = [new Float32Array(GRAIN_SIZE * GRAIN_SIZE * 4).fill(128), scatter(7)];
  for (let cells = 8, strength = 150; cells <= GRAIN_SIZE / 2; cells *= 2, strength *= 0.62) {
    const knots = Float32Array.from({ length: cells * cells * 4 }, () => (random() - 0.5) * strength);
    const step = GRAIN_SIZE / cells;
    const ease = (/** @type {number} */ at) => 0.5 - 0.5 * Math.cos(((at % step) / step) * Math.PI);
    for (let texel = 0; texel < GRAIN_SIZE * GRAIN_SIZE; texel++) {
      const [x, y] = [texel % GRAIN_SIZE, Math.floor(texel / GRAIN_SIZE)];
      const [across, down] = [ease(x), ease(y)];
      for (let corner = 0; corner < 4; corner++) {
        const knot = ((Math.floor(y / step) + (corner >> 1)) % cells) * cells + ((Math.floor(x / step) + (corner & 1)) % cells);
        const weight = (corner & 1 ? across : 1 - across) * (corner >> 1 ? down : 1 - down);
        for (let channel = 0; channel < 4; channel++) texels[texel * 4 + channel] += knots[knot * 4 + channel] * weight;
      }
    }
  }
  return new Uint8ClampedArray(texels);
}
