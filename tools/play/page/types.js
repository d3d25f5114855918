// The shapes of the game's replies. ../README.md describes the requests.

/** @import { Terrain } from '../../../net/inspect/page/types.js' */

/**
 * @typedef {Record<string, unknown> & {do: string}} Request
 * @typedef {{name: string, avatar: number, frame: number, banner: number}} Looks
 * @typedef {Looks & {bays: {name: string}[]}} Profile
 *
 * @typedef {object} Menu
 * @property {string} folder
 * @property {string} game
 * @property {string} address
 * @property {boolean} inBattle
 * @property {Record<string, string>} games A summary of each.
 * @property {Record<string, number>} kinds The colour of each.
 * @property {string[]} stock
 *
 * @typedef {{id: string, at: number[], heading: number, health: number, speed: number,
 *   blocks?: number, guns?: number, wheels?: number, reload?: number, inRange?: boolean}} Own
 * @typedef {{id: string, at: number[], height: number, name: string, team: number, health: number,
 *   hostile: boolean}} NameTag
 * @typedef {{title: string, state: number, team: number, count: number, goal: number,
 *   seconds: number, progress: number, at?: number[]}} Objective
 * @typedef {{killer: string, killerTeam: number, victim: string, victimTeam: number}} Kill
 * @typedef {{who: Looks & {player: number, team: number, left: boolean}, scores: number[]}} Row
 * @typedef {Looks & {player: number, team: number, ready: boolean}} Member
 *
 * @typedef {object} Battle
 * @property {'connecting' | 'lobby' | 'playing' | 'finished' | 'closed'} stage
 * @property {string} failure
 * @property {string} title
 * @property {boolean} alone
 * @property {number} player
 * @property {number} resumes
 * @property {number} ping
 * @property {number} [teams]
 * @property {Member[]} [members]
 * @property {'drive' | 'sticks' | 'orders' | 'strike'} [style]
 * @property {number} [hits] By the player so far.
 * @property {number} [wounds]
 * @property {number} [recharge]
 * @property {number} [respawn]
 * @property {number} [bounds]
 * @property {boolean} [onEnemy]
 * @property {Own} [own]
 * @property {NameTag[]} [tags]
 * @property {Kill[]} [feed]
 * @property {Objective[]} [objectives]
 * @property {{name: string, chosen: boolean}[]} [choices]
 * @property {{eye: number[], at: number[], caption: string}} [cutscene]
 * @property {string} [units] x, y and squad, for each of the player's.
 * @property {number} [squads] How many are selected.
 * @property {string} [outcome]
 * @property {string} [hash]
 * @property {{item: string, count: number}[]} [rewards]
 * @property {string[]} [categories]
 * @property {Row[]} [rows]
 *
 * @typedef {{bay: number, blocks: number, loose: number, mass: number, size: number[],
 *   unfit: string, refusal: string, canUndo: boolean, canRedo: boolean, left: number[]}} Garage
 *
 * @typedef {Record<string, number>} Amounts
 * @typedef {{name: string, seconds: number, chosen: number, costs: Amounts,
 *   returns: Amounts}} Recipe
 * @typedef {{inventory: Amounts, stations: {refusal: string, recipes: Recipe[]}[],
 *   queue: {due: number, returns: Amounts}[]}} Forge
 *
 * @typedef {object} Reply
 * @property {Float32Array} things
 * @property {Uint8Array} chunks
 * @property {Uint8Array<ArrayBuffer>} download
 * @property {string} [error]
 * @property {Profile} [profile]
 * @property {Menu} [menu]
 * @property {number[]} [secret]
 * @property {Battle} [battle]
 * @property {Terrain | null} [terrain]
 * @property {Record<string, string>} [fog]
 * @property {Garage} [garage]
 * @property {Forge} [forge]
 */

export {};
