// The way to the game: a WebSocket to `ashlar play`, or the game itself as WebAssembly.

/** @import { Reply, Request } from './types.js' */

/** @typedef {(request: Uint8Array) => Promise<ArrayBuffer>} Channel */

const MAX_DATAGRAM = 1200;
const MAX_BACKLOG = 64 << 10;
const REPLACED = 4000;
const STORAGE = 'ashlar/';

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** @type {(token: string) => Promise<Channel>} */
async function openSocket(token) {
  const socket = new WebSocket(`ws://${location.host}/api/play?token=${token}`);
  socket.binaryType = 'arraybuffer';

  /** @type {{resolve: (value: any) => void, reject: (error: Error) => void}[]} */
  const waiting = [];
  const next = () => new Promise((resolve, reject) => waiting.push({ resolve, reject }));

  /** @type {Error | undefined} */
  let failure;
  socket.onopen = socket.onmessage = (/** @type {Event & {data?: ArrayBuffer}} */ event) => {
    waiting.shift()?.resolve(event.data);
  };
  socket.onclose = ({ code }) => {
    const error = new Error(
      code === REPLACED
        ? 'The game has been opened in another tab.'
        : '`ashlar play` does not answer. If you have started it again, open the address that it printed.',
    );
    failure = error;
    waiting.splice(0).forEach(({ reject }) => reject(error));
  };

  await next();
  return (request) => (failure ? Promise.reject(failure) : (socket.send(request), next()));
}

/** A server's WebSocket. It is opened again when it has closed, and the client does the rest. */
class Line {
  /** @type {Uint8Array[]} */
  received = [];
  openedAt = 0;

  /** @type {(url: string, hear: () => void) => void} */
  open(url, hear) {
    this.socket?.close();
    this.socket = new WebSocket(url);
    this.socket.binaryType = 'arraybuffer';
    this.socket.onmessage = ({ data }) => {
      this.received.push(new Uint8Array(data));
      hear();
    };

    this.received = [];
    this.openedAt = performance.now();
    this.reopen = () => this.open(url, hear);
  }

  /** @param {Uint8Array} datagram */
  send(datagram) {
    const { socket } = this;
    if (socket?.readyState === WebSocket.OPEN && socket.bufferedAmount < MAX_BACKLOG) {
      socket.send(datagram);
    } else if (
      socket?.readyState === WebSocket.CLOSED &&
      performance.now() - this.openedAt > 1000
    ) {
      this.reopen?.();
    }
  }
}

/** @type {(act: () => unknown) => boolean} Storage and addresses refuse by throwing. */
function succeeds(act) {
  try {
    act();
    return true;
  } catch {
    return false;
  }
}

/** @type {(memory: () => Uint8Array, poll: () => void) => WebAssembly.ModuleImports} */
function pageFunctions(memory, poll) {
  const line = new Line();

  /** @type {(at: number) => string} */
  const text = (at) => decoder.decode(memory().subarray(at, memory().indexOf(0, at)));

  /** @type {Record<string, (...numbers: number[]) => unknown>} */
  const functions = {
    page_load(name, at, capacity) {
      const kept = localStorage.getItem(STORAGE + text(name));
      if (kept?.length === capacity) {
        memory().set(
          Uint8Array.from(kept, (byte) => byte.charCodeAt(0)),
          at,
        );
      }
      return kept?.length ?? -1;
    },
    page_store(name, at, size) {
      const bytes = Array.from(memory().subarray(at, at + size), (n) => String.fromCharCode(n));
      return succeeds(() => localStorage.setItem(STORAGE + text(name), bytes.join('')));
    },
    page_connect(at) {
      const scheme = location.protocol === 'https:' ? 'wss://' : 'ws://';
      return succeeds(() =>
        line.open(text(at).includes('://') ? text(at) : scheme + text(at), poll),
      );
    },
    page_send: (at, size) => line.send(memory().slice(at, at + size)),
    page_receive(at) {
      const datagram = line.received.shift()?.subarray(0, MAX_DATAGRAM);
      memory().set(datagram ?? [], at);
      return datagram?.length ?? -1;
    },
    page_random: (at, size) => crypto.getRandomValues(memory().subarray(at, at + size)),
    page_seconds: () => Date.now() / 1000,
  };
  return functions;
}

/** @returns {Promise<Channel>} */
async function loadModule() {
  if (!succeeds(() => localStorage.length)) {
    throw new Error(
      "The game keeps your machines in the browser's storage, which is switched off.",
    );
  }

  /** @type {Record<string, any>} */
  let game = {};
  const memory = () => new Uint8Array(game.memory.buffer);

  // A hidden tab gets no frames and few timers, but it still gets a server's messages.
  const poll = () => document.hidden && game.web_poll(performance.now());
  setInterval(poll, 250);

  // The game opens no file, so every call to the system gets "bad file descriptor".
  const system = new Proxy({}, { get: () => () => 8 });
  const imports = { env: pageFunctions(memory, poll), wasi_snapshot_preview1: system };
  const bytes = await (await fetch('ashlar.wasm')).arrayBuffer();
  game = (await WebAssembly.instantiate(bytes, imports)).instance.exports;
  game._initialize();

  return async (request) => {
    const space = game.web_request(request.length);
    const reply = space && (memory().set(request, space), game.web_answer(performance.now()));
    if (!reply) {
      throw new Error('The game has run out of memory.');
    }
    return memory().slice(reply, reply + game.web_reply_size()).buffer;
  };
}

/** @type {(buffer: ArrayBuffer) => Reply} */
function unpack(buffer) {
  const [json, things, chunks] = new Uint32Array(buffer, 0, 3);
  const text = 12 + things + chunks;

  return {
    ...JSON.parse(decoder.decode(new Uint8Array(buffer, text, json))),
    things: new Float32Array(buffer, 12, things / 4),
    chunks: new Uint8Array(buffer, 12 + things, chunks),
    download: new Uint8Array(buffer, text + json),
  };
}

/** @returns {Promise<(request: Request, file?: Uint8Array) => Promise<Reply>>} */
export async function startEngine() {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  const channel = await (token ? openSocket(token) : loadModule());

  return async (request, file = new Uint8Array()) => {
    const text = encoder.encode(JSON.stringify(request));
    const whole = new Uint8Array(text.length + 1 + file.length);
    whole.set(text);
    whole.set(file, text.length + 1);
    return unpack(await channel(whole));
  };
}
