// Draws batches of meshes over a ground plane, with WebGL 2. It knows nothing of entities.

import { SUN } from './camera.js';
import { scale } from './maths.js';
import { VERTEX_BYTES } from './model.js';
import { GROUND, SHADOW, SKY, SOLID } from './shaders.js';

/** @import { Camera } from './camera.js' */
/** @import { Look } from './ground.js' */

/**
 * @typedef {object} Picture
 * @property {Map<Uint8Array, number[]>} solids The instances of each mesh, which cast shadows.
 * @property {Map<Uint8Array, number[]>} marks Those that do not.
 * @property {Look} look
 * @property {number} level Of the ground.
 * @property {number[]} field The least and greatest x and y of the ground that is in play.
 * @property {{width: number, height: number, sight: Uint8Array} | null} fog Covers the field.
 *
 * @typedef {{buffer: WebGLBuffer, instances: WebGLBuffer, layout: WebGLVertexArrayObject}} Loaded
 */

const INSTANCE_PARTS = [3, 4, 3, 4]; // Floats of centre, turn, half size and tint.
const INSTANCE_FLOATS = 14;
const SHADOW_TEXELS = 2048;
const CLEAR_SIGHT = { width: 1, height: 1, sight: Uint8Array.of(255) };

export class Renderer {
  /** @type {Map<Uint8Array, Loaded>} A mesh stays on the GPU for as long as it is drawn. */
  loaded = new Map();
  indexedFaces = 0;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    /** @type {WebGL2RenderingContext} */
    this.gl = gl;
    this.programs = {
      shadow: this.link(SHADOW),
      sky: this.link(SKY),
      solid: this.link(SOLID),
      ground: this.link(GROUND),
    };
    this.indices = gl.createBuffer();

    const shadows = this.texture(0);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT24, SHADOW_TEXELS, SHADOW_TEXELS);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    this.shadowTarget = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadowTarget);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, shadows, 0);

    this.texture(1); // The fog's, which stays the active one.
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    gl.enable(gl.DEPTH_TEST);
    gl.depthFunc(gl.LEQUAL);
    gl.enable(gl.CULL_FACE);
  }

  /** @param {string[]} sources */
  link(sources) {
    const { gl } = this;
    const program = gl.createProgram();

    [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((type, at) => {
      const shader = /** @type {WebGLShader} */ (gl.createShader(type));
      gl.shaderSource(shader, sources[at]);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    });

    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
      throw new Error(`A shader did not compile: ${gl.getProgramInfoLog(program)}`);
    }
    return program;
  }

  /** @param {number} unit */
  texture(unit) {
    const { gl } = this;
    const texture = gl.createTexture();

    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    return texture;
  }

  /** @param {number} faces All meshes share one list of two triangles for each face. */
  index(faces) {
    const { gl } = this;
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, this.indices);

    if (faces > this.indexedFaces) {
      const corners = [0, 1, 2, 0, 2, 3];
      this.indexedFaces = Math.ceil(faces * 1.5);
      const indices = new Uint32Array(this.indexedFaces * 6).map((_, at) => {
        return Math.floor(at / 6) * 4 + corners[at % 6];
      });
      gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    }
  }

  /** @param {Uint8Array} mesh */
  load(mesh) {
    const { gl } = this;
    const [buffer, instances] = [gl.createBuffer(), gl.createBuffer()];
    const layout = gl.createVertexArray();

    gl.bindVertexArray(layout);
    this.index(mesh.length / (4 * VERTEX_BYTES));
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, mesh, gl.STATIC_DRAW);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, VERTEX_BYTES, 0);
    gl.vertexAttribPointer(1, 4, gl.UNSIGNED_BYTE, true, VERTEX_BYTES, 12);
    gl.vertexAttribPointer(2, 4, gl.BYTE, false, VERTEX_BYTES, 16);

    gl.bindBuffer(gl.ARRAY_BUFFER, instances);
    INSTANCE_PARTS.reduce((offset, floats, at) => {
      gl.vertexAttribPointer(3 + at, floats, gl.FLOAT, false, INSTANCE_FLOATS * 4, offset * 4);
      gl.vertexAttribDivisor(3 + at, 1);
      return offset + floats;
    }, 0);

    for (let attribute = 0; attribute < 3 + INSTANCE_PARTS.length; attribute++) {
      gl.enableVertexAttribArray(attribute);
    }
    return { buffer, instances, layout };
  }

  /** @param {Picture} picture */
  upload({ solids, marks, fog }) {
    const { gl } = this;

    for (const [mesh, { buffer, instances, layout }] of this.loaded) {
      if (!solids.has(mesh) && !marks.has(mesh)) {
        gl.deleteVertexArray(layout);
        gl.deleteBuffer(buffer);
        gl.deleteBuffer(instances);
        this.loaded.delete(mesh);
      }
    }

    for (const [mesh, instances] of [...solids, ...marks]) {
      const loaded = this.loaded.get(mesh) ?? this.load(mesh);
      this.loaded.set(mesh, loaded);
      gl.bindBuffer(gl.ARRAY_BUFFER, loaded.instances);
      gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(instances), gl.STREAM_DRAW);
    }

    const { width, height, sight } = fog ?? CLEAR_SIGHT;
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.R8, width, height, 0, gl.RED, gl.UNSIGNED_BYTE, sight);
  }

  /**
   * @param {WebGLProgram} program
   * @param {Record<string, number[]>} uniforms Each is set by its length.
   */
  use(program, uniforms) {
    const { gl } = this;
    gl.useProgram(program);
    gl.uniform1i(gl.getUniformLocation(program, 'fog'), 1);

    for (const [name, value] of Object.entries(uniforms)) {
      const location = gl.getUniformLocation(program, name);
      if (value.length === 16) {
        gl.uniformMatrix4fv(location, false, value);
      } else {
        gl[value.length === 1 ? 'uniform1fv' : value.length === 3 ? 'uniform3fv' : 'uniform4fv'](
          location,
          value,
        );
      }
    }
  }

  /** @param {Map<Uint8Array, number[]>} batches */
  drawBatches(batches) {
    const { gl } = this;

    for (const [mesh, instances] of batches) {
      const indices = (mesh.length / (4 * VERTEX_BYTES)) * 6;
      const count = instances.length / INSTANCE_FLOATS;
      gl.bindVertexArray(this.loaded.get(mesh)?.layout ?? null);
      gl.drawElementsInstanced(gl.TRIANGLES, indices, gl.UNSIGNED_INT, 0, count);
    }
    gl.bindVertexArray(null);
  }

  /**
   * @param {Picture} picture
   * @param {Camera} camera
   */
  draw(picture, camera) {
    const { gl, programs } = this;
    const sunView = camera.sunMatrix(SHADOW_TEXELS);
    this.upload(picture);

    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadowTarget);
    gl.viewport(0, 0, SHADOW_TEXELS, SHADOW_TEXELS);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.use(programs.shadow, { camera: sunView.matrix });
    this.drawBatches(picture.solids);

    const [left, bottom, right, top] = picture.field;
    const uniforms = {
      camera: camera.matrix(),
      eye: camera.pose.eye,
      reach: [camera.reach],
      sky: scale(picture.look.sky, 1 / 255),
      sun: SUN,
      sunView: sunView.matrix,
      texel: [sunView.texel],
      fogArea: [left, bottom, 1 / (right - left), 1 / (top - bottom)],
    };

    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    this.use(programs.solid, uniforms);
    this.drawBatches(picture.solids);
    this.drawBatches(picture.marks);

    const spacing = [5 ** Math.round(Math.log(camera.reach / 40) / Math.log(5))];
    this.use(programs.ground, {
      ...uniforms,
      spacing,
      outside: [picture.look.outside],
      plain: scale(picture.look.plain, 1 / 255),
      level: [picture.level],
      field: picture.field,
    });
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);

    const horizon = [Math.tan(camera.pitch) * camera.focalLength];
    const zenith = scale(picture.look.zenith, 1 / 255);
    this.use(programs.sky, { sky: uniforms.sky, zenith, horizon });
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
  }
}
