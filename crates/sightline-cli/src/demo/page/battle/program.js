/** @typedef {WebGL2RenderingContext} Gl */

/** The camera, the light and the air, which all shaders share. */
const PRELUDE = `#version 300 es
precision highp float;
uniform vec3 eye;
uniform vec2 tilt, lens;
uniform float range, seconds;
uniform sampler2D grain;

const vec3 SUN = normalize(vec3(-0.72, 0.56, 0.42));
const vec3 SUNLIGHT = vec3(1.9, 1.45, 0.92), SKYLIGHT = vec3(0.26, 0.34, 0.5), HAZE = vec3(1.25, 1.08, 0.88);

vec4 project(vec3 fromEye) {
  float depth = -fromEye.y * tilt.y - fromEye.z * tilt.x;
  return vec4(lens * vec2(fromEye.x, fromEye.y * tilt.x - fromEye.z * tilt.y), depth - range * 0.1, depth);
}

// How much of the sun the clouds let through.
float sunshine(vec2 place) {
  return 0.5 + 0.5 * smoothstep(0.32, 0.52, textureLod(grain, (place + seconds * vec2(2.0, 0.7)) / 1100.0, 0.0).a);
}

// How much the air hides of what is this far off.
float haze(float metres) {
  return 1.0 - exp(-pow(max(0.0, metres - range) / (1300.0 + 2.0 * range), 1.7));
}

vec3 develop(vec3 light, float metres) {
  return pow(1.0 - exp(-1.5 * mix(light, HAZE, haze(metres))), vec3(1.0 / 1.8));
}
`;

/** A vertex shader and a fragment shader, whose uniforms are all floats. */
export class Program {
  #gl;
  #program;
  /** @type {Map<string, WebGLUniformLocation | null>} */
  #locations = new Map();

  /**
   * @param {Gl} gl
   * @param {string} vertex
   * @param {string} fragment
   */
  constructor(gl, vertex, fragment) {
    const program = gl.createProgram();
    const shaders = /** @type {const} */ ([[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, fragment]]).map(([kind, source]) => {
      const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
      gl.shaderSource(shader, PRELUDE + source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
      return shader;
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
      const logs = [...shaders.map((shader) => gl.getShaderInfoLog(shader)), gl.getProgramInfoLog(program)];
      throw new Error(`a shader doesn't compile: ${logs.join(" ")}`);
    }
    this.#gl = gl;
    this.#program = program;
  }

  /** @param {Record<string, number[]>} uniforms Each of one to three numbers. */
  use(uniforms) {
    const gl = this.#gl;
    gl.useProgram(this.#program);
    for (const [name, value] of Object.entries(uniforms)) {
      if (!this.#locations.has(name)) this.#locations.set(name, gl.getUniformLocation(this.#program, name));
      [gl.uniform1fv, gl.uniform2fv, gl.uniform3fv][value.length - 1].call(gl, this.#locations.get(name) ?? null, value);
    }
  }
}
