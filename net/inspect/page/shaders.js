// The GLSL of the four passes: shadows, the sky, the ground, and everything that stands on it.

const HEAD = `#version 300 es
precision highp float;
precision highp sampler2DShadow;
`;

const PLACING = `${HEAD}
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 colour;
layout(location = 2) in vec4 normal;
layout(location = 3) in vec3 centre;
layout(location = 4) in vec4 turn;
layout(location = 5) in vec3 halfSize;
layout(location = 6) in vec4 tint;
uniform mat4 camera;

vec3 turned(vec3 v) {
  return v + 2.0 * cross(turn.xyz, cross(turn.xyz, v) + turn.w * v);
}
`;

const LIGHTING = `${HEAD}
uniform mat4 sunView;
uniform vec3 sun;
uniform vec3 eye;
uniform float texel;
uniform float reach;
uniform vec3 sky;
uniform vec4 fogArea;
uniform sampler2DShadow shadows;
uniform sampler2D fog;
out vec4 pixel;

float sunlight(vec3 at, vec3 facing) {
  vec3 seen = (sunView * vec4(at + facing * texel * 2.0, 1.0)).xyz * 0.5 + 0.5;
  vec2 side = vec2(0.5, -0.5) / vec2(textureSize(shadows, 0));
  float lit = texture(shadows, vec3(seen.xy + side.xx, seen.z)) +
              texture(shadows, vec3(seen.xy + side.xy, seen.z)) +
              texture(shadows, vec3(seen.xy + side.yx, seen.z)) +
              texture(shadows, vec3(seen.xy + side.yy, seen.z));

  vec3 edge = abs(seen - 0.5);
  float beyond = smoothstep(0.45, 0.5, max(edge.x, max(edge.y, edge.z)));
  return mix(lit / 4.0, 1.0, beyond) * max(dot(facing, sun), 0.0);
}

vec3 shade(vec3 paint, vec3 at, vec3 facing, float openness) {
  vec3 ambient = mix(vec3(0.26, 0.26, 0.3), vec3(0.44, 0.49, 0.6), facing.z * 0.5 + 0.5);
  vec3 light = ambient + vec3(1.0, 0.9, 0.74) * sunlight(at, facing);
  return paint * sqrt(light * openness);
}

vec4 finish(vec3 colour, vec3 at) {
  vec2 cell = (at.xy - fogArea.xy) * fogArea.zw;
  bool beyond = cell != clamp(cell, -0.001, 1.001) && textureSize(fog, 0) != ivec2(1);
  float sight = beyond ? 0.25 : texture(fog, cell).r;
  float haze = smoothstep(1.1, 3.2, distance(at, eye) / reach);
  return vec4(mix(sky, colour, sight * (1.0 - haze)), 1.0);
}
`;

export const SKY = [
  `${HEAD}
uniform float horizon;
out float height;

void main() {
  gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0, 1.0, 1.0);
  height = gl_Position.y - horizon;
}`,
  `${HEAD}
uniform vec3 sky;
uniform vec3 zenith;
in float height;
out vec4 pixel;

void main() {
  pixel = vec4(mix(zenith, sky, exp(-2.6 * max(height, 0.0))), 1.0);
}`,
];

export const SHADOW = [
  `${PLACING}
void main() {
  gl_Position = camera * vec4(centre + turned(position * halfSize), 1.0);
}`,
  `${HEAD}
void main() {}`,
];

// A tint's alpha says how to use it: 1 glows, and below 0 it darkens every colour, as in a wreck.
// A normal whose w is -1 is of a mesh that is measured in cells. Those are then shown, or as large a
// share of them as the tint's red says.
export const SOLID = [
  `${PLACING}
out vec3 at;
out float openness;
flat out vec3 facing;
flat out vec4 paint;
out vec3 cell;
flat out float cells;

void main() {
  at = centre + turned(position * halfSize);
  facing = turned(normalize(normal.xyz));
  openness = colour.a;
  paint = vec4(colour.rgb * mix(vec3(1.0), tint.rgb, max(normal.w, 0.0)) * min(1.0 + tint.a, 1.0), tint.a);
  cell = position - 0.5 * normal.xyz;
  cells = normal.w < 0.0 ? tint.r : -1.0;
  gl_Position = camera * vec4(at, 1.0);
}`,
  `${LIGHTING}
in vec3 at;
in float openness;
flat in vec3 facing;
flat in vec4 paint;
in vec3 cell;
flat in float cells;

void main() {
  float grain = fract(sin(dot(floor(cell), vec3(12.99, 78.23, 37.72))) * 43758.5);
  float blur = length(fwidth(cell));
  if (cells >= 0.0 && grain > cells) {
    discard;
  }

  vec3 inset = abs(fract(cell) - 0.5);
  float rim = smoothstep(0.46 - blur, 0.5, max(inset.x, max(inset.y, inset.z)));
  float wear = cells < 0.0 ? 0.0 : (0.1 * grain + 0.3 * rim) * (1.0 - smoothstep(0.2, 0.8, blur));
  vec3 colour = paint.rgb * (1.0 - wear);
  pixel = finish(mix(shade(colour, at, facing, openness), colour, max(paint.a, 0.0)), at);
}`,
];

export const GROUND = [
  `${HEAD}
uniform mat4 camera;
uniform vec3 eye;
uniform float reach;
uniform float level;
out vec3 at;

void main() {
  vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
  at = vec3(eye.xy + corner * reach * 4.0, level);
  gl_Position = camera * vec4(at, 1.0);
}`,
  `${LIGHTING}
uniform float spacing;
uniform vec4 field;
uniform vec3 plain;
uniform float outside;
in vec3 at;

float lines(float gap) {
  vec2 width = fwidth(at.xy / gap);
  vec2 near = abs(fract(at.xy / gap - 0.5) - 0.5) / width;
  return (1.0 - min(min(near.x, near.y), 1.0)) * (1.0 - smoothstep(0.04, 0.2, length(width)));
}

void main() {
  bool inside = all(greaterThan(at.xy, field.xy)) && all(lessThan(at.xy, field.zw));
  vec3 paint = plain + 0.028 * lines(spacing) + 0.045 * lines(spacing * 5.0);
  pixel = finish(shade(paint * (inside ? 1.0 : outside), at, vec3(0.0, 0.0, 1.0), 1.0), at);
}`,
];
