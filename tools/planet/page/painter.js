// Draws patches with WebGL 2. The eye is subtracted in doubles, so the GPU sees only small numbers.

/** @typedef {{level: number, stitch: number, origin: number[], bound: number, buffer: WebGLBuffer}} Patch */
/** @typedef {{eye: number[], axes: number[][], height: number}} View Its axes are right, up and forward. */

export const VERTEX_FLOATS = 33 * 33 * 3;
const LONGEST_LIST = 6144;
const FOCAL_LENGTH = 1.9;

const VERTEX = `#version 300 es
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
uniform vec4 offset, origin, lens;
uniform mat3 axes;
uniform vec3 sizes;
out vec3 slope, up;
out float height, range;
void main() {
  vec3 seen = (position + offset.xyz) * axes;
  slope = normal;
  up = normalize(origin.xyz + position);
  height = (origin.w + dot(position, 2.0 * origin.xyz + position) / (length(origin.xyz + position) + length(origin.xyz))) / sizes.y;
  range = length(seen);
  gl_Position = vec4(seen.xy * lens.xy, seen.z * lens.z + lens.w, seen.z);
}`;

const FRAGMENT = `#version 300 es
precision highp float;
in vec3 slope, up;
in float height, range;
uniform vec4 offset, sky;
out vec4 colour;
void main() {
  vec3 lean = normalize(slope) - up;
  vec3 land = mix(vec3(0.2, 0.38, 0.17), vec3(0.56, 0.47, 0.33), smoothstep(-0.1, 0.25, height));
  land = mix(vec3(0.13, 0.27, 0.36), land, smoothstep(-0.2, -0.12, height));
  land = mix(land, vec3(0.93), smoothstep(0.36, 0.46, height));
  land = mix(land, vec3(0.45, 0.41, 0.37), smoothstep(0.07, 0.2, length(lean)));
  if (offset.w >= 0.0) {
    land = 0.55 + 0.35 * cos(offset.w * 2.4 + vec3(0, 2.1, 4.2));
  }
  float light = max(dot(normalize(up + 2.0 * lean), normalize(vec3(0.55, -0.75, 0.35))), 0.0);
  colour = vec4(mix(land * (0.1 + 1.25 * light), sky.rgb, 1.0 - exp(-range * sky.w)), 1);
}`;

/** @type {(a: number[], b: number[]) => number} */
function dot(a, b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

export class Painter {
  /**
   * @param {WebGL2RenderingContext} gl
   * @param {ArrayBuffer} setup
   */
  constructor(gl, setup) {
    /** @type {WebGL2RenderingContext} */
    this.gl = gl;
    this.radius = new Float64Array(setup, 0, 2)[0];
    this.relief = new Float64Array(setup, 0, 2)[1];
    this.lists = new Uint16Array(setup, 16);
    this.program = gl.createProgram();

    [VERTEX, FRAGMENT].forEach((source, at) => {
      const shader = /** @type {WebGLShader} */ (
        gl.createShader(at ? gl.FRAGMENT_SHADER : gl.VERTEX_SHADER)
      );
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    });
    gl.linkProgram(this.program);
    gl.useProgram(this.program);

    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, this.lists, gl.STATIC_DRAW);
    [0, 1].forEach((attribute) => gl.enableVertexAttribArray(attribute));
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.CULL_FACE);
  }

  /** @param {Float32Array} vertices */
  upload(vertices) {
    const { gl } = this;
    const buffer = gl.createBuffer();
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, vertices, gl.STATIC_DRAW);
    return buffer;
  }

  /**
   * @param {Iterable<Patch>} patches
   * @param {View} view
   * @param {boolean} showsLevels
   */
  draw(patches, { eye, axes, height }, showsLevels) {
    const { gl, radius, relief } = this;
    const [sky, lens, sizes, turn, offset, origin] = [
      'sky',
      'lens',
      'sizes',
      'axes',
      'offset',
      'origin',
    ].map((name) => gl.getUniformLocation(this.program, name));

    const horizon = (/** @type {number} */ from) => Math.sqrt(from ** 2 - (radius - relief) ** 2);
    const [near, far] = [height / 4, horizon(Math.hypot(...eye)) + horizon(radius + relief)];
    const across = (FOCAL_LENGTH * gl.canvas.height) / gl.canvas.width;
    const air = Math.exp(-height / (4 * relief));
    const [red, green, blue] = [0.02 + 0.56 * air, 0.03 + 0.68 * air, 0.05 + 0.83 * air];

    gl.viewport(0, 0, gl.canvas.width, gl.canvas.height);
    gl.clearColor(red, green, blue, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniform4f(sky, red, green, blue, air / (12 * relief));
    gl.uniform4f(
      lens,
      across,
      FOCAL_LENGTH,
      (far + near) / (far - near),
      (-2 * far * near) / (far - near),
    );
    gl.uniform3f(sizes, radius, relief, 0);
    gl.uniformMatrix3fv(turn, false, axes.flat());

    for (const patch of patches) {
      const from = patch.origin.map((value, axis) => value - eye[axis]);
      const [x, y, z] = axes.map((axis) => dot(axis, from));
      const isOutside = (/** @type {number} */ aside, /** @type {number} */ focus) =>
        Math.abs(aside) * focus - z > patch.bound * Math.hypot(focus, 1);
      if (z - patch.bound > far || isOutside(x, across) || isOutside(y, FOCAL_LENGTH)) {
        continue;
      }

      gl.uniform4fv(offset, [...from, showsLevels ? patch.level : -1]);
      gl.uniform4fv(origin, [...patch.origin, Math.hypot(...patch.origin) - radius]);
      gl.bindBuffer(gl.ARRAY_BUFFER, patch.buffer);
      [0, 1].forEach((at) =>
        gl.vertexAttribPointer(at, 3, gl.FLOAT, false, 0, at * 4 * VERTEX_FLOATS),
      );

      const list = patch.stitch * (LONGEST_LIST + 1);
      gl.drawElements(gl.TRIANGLES, this.lists[list], gl.UNSIGNED_SHORT, 2 * (list + 1));
    }
  }
}
