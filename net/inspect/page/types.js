// The shapes of the inspector's views. net/inspect/README.md describes them in words.

/**
 * @typedef {object} About
 * @property {string} version
 * @property {string} title
 * @property {boolean} watchOnly
 * @property {Record<string, number>} views The ash_view_subject of each.
 *
 * @typedef {object} Time
 * @property {number} run
 * @property {number} tick
 * @property {number} first
 * @property {number} last
 * @property {number} rate
 * @property {number} speed In percent.
 * @property {boolean} paused
 * @property {boolean} live
 * @property {string} trouble
 * @property {Edit[]} edits Those that wait for the next tick.
 *
 * @typedef {{component: string, field: string, element: number, index: number}} Place
 * @typedef {Place & {id: string, value: Scalar}} Edit
 *
 * @typedef {{name: string, type: string}} Field
 * @typedef {{name: string, size: number, flags: number, fields: Field[]}} Component
 * @typedef {string | number | boolean | null} Scalar
 * @typedef {{name: string, count: number, from: number, elements: Scalar[][][]}} ComponentValue
 *
 * @typedef {object} EntityHead
 * @property {string} id
 * @property {string} name
 * @property {string | null} group
 * @property {boolean} active
 * @property {boolean} parked
 * @property {string[]} components
 *
 * @typedef {EntityHead & {values: ComponentValue[]}} Entity
 *
 * @typedef {{components: string[], tables: number, rows: number, active: number, parked: number,
 *   bytes: number}} Archetype
 * @typedef {{entities: number, tables: number, groups: number, assets: number, bytes: number,
 *   history: number, archetypes: Archetype[]}} Tables
 * @typedef {{names: string[], ticks: {tick: number, ns: number[]}[]}} Systems
 *
 * @typedef {object} Body
 * @property {string} id
 * @property {number[]} at
 * @property {number[]} [turn] A quaternion.
 * @property {'unit' | 'box' | 'tower' | 'gem' | 'marker'} [shape]
 * @property {number[]} [size] Half of each side.
 * @property {string} [name]
 * @property {number} [team]
 * @property {number} [health] From 0 to 1.
 * @property {number} [hidden] Bit n - 1 is set when team n cannot see it.
 * @property {string} [path] x y, for each turn.
 * @property {string} [shot] x y z of each end.
 * @property {string} [model] A blueprint.
 * @property {number} [block] The length of a block's edge.
 * @property {string} [alive] How many blocks are alive, then destroyed, then alive, and so on.
 * @property {string} [group] Of its blocks.
 * @property {number[]} [low] The first cell of a fragment's bounds, whose middle is its place.
 * @property {number[]} [high] The last.
 *
 * @typedef {{bodies: Body[], shells?: {shot?: string}[], debris?: string}} Scene
 * @typedef {{name: string, size: number[], palette: string, rows: string}} Blueprint
 *
 * @typedef {object} Terrain
 * @property {number} width In cells.
 * @property {number} height
 * @property {number} cell The length of a cell's side.
 * @property {number[]} origin
 * @property {string} heights Runs of the z at the middle of each cell.
 * @property {string} walls Runs of how far above that its wall stands, or 0.
 *
 * @typedef {object} Objective
 * @property {string} id
 * @property {string} kind
 * @property {string} title
 * @property {string} target
 * @property {number} state
 * @property {number} progress
 * @property {number} count
 * @property {number} goal
 * @property {number} left Ticks to its time limit, or 0 for none.
 * @property {string} route x y z radius, for each point.
 *
 * @typedef {{name: string, order: number, team: number, left: boolean, scores: number[]}} ScoreRow
 * @typedef {{categories: string[], rows: ScoreRow[]}} Scoreboard
 * @typedef {{built: number, reused: number, evicted: number, parked: number, destroyed: number,
 *   blueprints: {name: string, blocks: number, machines: number, wrecks: number}[]}} Pool
 *
 * @typedef {{type: string, name: string, depth: number, ports: Record<string, string>}} TreeNode
 * @typedef {{key: string, subtree: number, type: string, value: Scalar | number[]}} TreeEntry
 * @typedef {{tree: string, states: string, entries: TreeEntry[]}} Agent
 *
 * @typedef {{name: string, type: string, doc?: string, default?: unknown, choices?: string[],
 *   needs?: string}} Port
 * @typedef {{name: string, category: string, kind: string, doc: string, inputs: Port[],
 *   outputs: Port[], exits: string[]}} UnitType
 * @typedef {{graph: string, unit: string, runs: number, tick: number}} Activity
 * @typedef {{graph: string, name: string, value: Scalar | number[]}} Variable
 * @typedef {{id: string, name: string, graph: string, activity: Activity[],
 *   variables: Variable[]}} Script
 * @typedef {{path: string[], unit: string, port: string, message: string}} Fault
 * @typedef {{path: string, saved: string, revision: number, running: string, tried: boolean,
 *   base: number, trouble: string}} GraphFile See tools/commands/drafts.h.
 *
 * @typedef {{name: string, team: number, held: boolean, roundTrip: number, behind: number,
 *   late: number, sent: number, received: number}} Client
 *
 * @typedef {object} Views
 * @property {About} [about]
 * @property {Time} [time]
 * @property {Component[]} [components]
 * @property {{found: EntityHead[], total: number}} [search]
 * @property {Entity} [entity]
 * @property {Tables} [tables]
 * @property {Systems} [systems]
 * @property {Scene} [scene]
 * @property {Terrain} [terrain]
 * @property {Record<string, string>} [fog] By team.
 * @property {Objective[]} [objectives]
 * @property {Scoreboard} [scoreboard]
 * @property {Pool} [pool]
 * @property {Agent} [agent]
 * @property {Script[]} [scripts]
 * @property {{units: UnitType[], descriptors: string[]}} [palette]
 * @property {{outcome: string, winner: string, trouble: string, broken: boolean,
 *   faults: string[]}} [match]
 * @property {{savable: boolean, files: GraphFile[]}} [graphs]
 * @property {{entities: {name: string, components: string[]}[], assets: string[],
 *   descriptors: string[]}} [names]
 * @property {{contacts: string, wheels: string}[]} [physics] Points and normals; the ends of rays.
 *
 * @typedef {Record<string, string | number>} Parameters
 *
 * @typedef {object} Source Where views come from: a server, or the data of an exported page.
 * @property {boolean} exported
 * @property {(names: string[], parameters?: Parameters) => Promise<Record<string, any>>} get
 * @property {(name: string, parameters?: Parameters, body?: string) => Promise<any>} post
 */

export {};
