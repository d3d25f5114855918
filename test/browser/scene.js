// A small scene of the tests' own: one red machine that waits on a tree, and a script to add to.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const HOSTILE = '</script><img src=x onerror=alert(1)>';

export const GRAPH = `// Kept: a comment.
{
  "studio": {"ticket": 12345678901234567890},
  "units": [
    {"id": "start", "unit": "on_start", "at": [0, 0], "colour": "teal"} // and this
  ]
}
`;

const SCENE = {
  assets: { cube: 'cube.vox', wait: 'wait.xml', script: 'script.json' },
  entities: [
    { name: 'director', components: { ash_script: { graph: 'script' } } },
    {
      name: HOSTILE,
      position: [0, 0, 0],
      components: { ash_machine: { blueprint: 'cube' }, ash_tree_agent: { tree: 'wait' } },
    },
  ],
};

const TREE = `<root BTCPP_format="4"><BehaviorTree ID="Main"><Sequence>
  <Script code="mood := 'calm'"/><Sleep name="doze" msec="900000"/>
</Sequence></BehaviorTree></root>`;

/** @param {number[]} values */
function words(...values) {
  return Buffer.from(Uint32Array.from(values).buffer);
}

/** @type {(name: string, content: Buffer, children?: Buffer) => Buffer} */
function chunk(name, content, children = words()) {
  const sizes = words(content.length, children.length);
  return Buffer.concat([Buffer.from(name), sizes, content, children]);
}

function redCube() {
  const cells = Array.from({ length: 512 }, (_, at) => {
    return (at & 7) | (((at >> 3) & 7) << 8) | ((at >> 6) << 16) | (1 << 24);
  });
  const chunks = Buffer.concat([
    chunk('SIZE', words(8, 8, 8)),
    chunk('XYZI', words(cells.length, ...cells)),
    chunk('RGBA', words(...Array(256).fill(0xff0000ff))),
  ]);
  return Buffer.concat([Buffer.from('VOX '), words(150), chunk('MAIN', words(), chunks)]);
}

/** @param {string} folder Gives the path of the scene file. */
export function writeScene(folder) {
  writeFileSync(join(folder, 'cube.vox'), redCube());
  writeFileSync(join(folder, 'wait.xml'), TREE);
  writeFileSync(join(folder, 'script.json'), GRAPH);
  writeFileSync(join(folder, 'scene.json'), JSON.stringify(SCENE));
  return join(folder, 'scene.json');
}

/**
 * The same machine alone on a map of 9 by 9 cells, inside a ring of tiles that are hills or walls.
 * @param {string} folder
 * @param {object} keys Of the scene's map, which say what the layer "ring" is.
 */
export function writeRingedScene(folder, keys) {
  const data = Array.from({ length: 81 }, (_, at) => {
    return Number(Math.max(Math.abs((at % 9) - 4), Math.abs(Math.floor(at / 9) - 4)) === 2);
  });
  const layer = { type: 'tilelayer', name: 'ring', width: 9, height: 9, data };
  const map = { width: 9, height: 9, tilewidth: 8, tileheight: 8, layers: [layer] };
  const scene = {
    assets: { cube: 'cube.vox' },
    entities: [{ position: [27, 27, 0], components: { ash_machine: { blueprint: 'cube' } } }],
    maps: [{ file: 'ring.tmj', cell_size: 6, ...keys }],
  };

  writeFileSync(join(folder, 'cube.vox'), redCube());
  writeFileSync(join(folder, 'ring.tmj'), JSON.stringify(map));
  writeFileSync(join(folder, 'ring.json'), JSON.stringify(scene));
  return join(folder, 'ring.json');
}

/**
 * The same machine as a body, whose core a blast takes in the first tick. The rest is a fragment.
 * @param {string} folder
 */
export function writeBrokenScene(folder) {
  const units = [
    { id: 'start', unit: 'on_start', next: 'boom' },
    { id: 'boom', unit: 'blast', in: { centre: [0, 0, 4], radius: 1.2, damage: 1000 } },
  ];
  const scene = {
    assets: { cube: 'cube.vox', script: 'boom.json' },
    entities: [
      { components: { ash_script: { graph: 'script' } } },
      { position: [0, 0, 0], components: { ash_machine: { blueprint: 'cube' }, ash_body: {} } },
    ],
  };

  writeFileSync(join(folder, 'cube.vox'), redCube());
  writeFileSync(join(folder, 'boom.json'), JSON.stringify({ units }));
  writeFileSync(join(folder, 'broken.json'), JSON.stringify(scene));
  return join(folder, 'broken.json');
}
