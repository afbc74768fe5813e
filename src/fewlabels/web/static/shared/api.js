// Calls to the server, on behalf of this tab.

import { size } from "./words.js";

const PATIENCE = 6000;
const address = new URLSearchParams(location.search);
const tab = crypto.getRandomValues(new Uint32Array(4)).join("-");

// The server understood, and did nothing. After any other error, that is not known.
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
    // What was sent is at fault, not the tab; and with 422, it is taken if it is sent again as `sure`.
    this.isAboutInput = [400, 422].includes(status);
  }
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function link(path, query = {}) {
  const token = address.get("token");
  return `${path}?${new URLSearchParams(token ? { ...query, token } : query)}`;
}

async function send(url, options) {
  let response;
  let reply;
  try {
    response = await fetch(url, { method: "POST", ...options });
    reply = await response.json();
  } catch {
    throw new Error("The server does not answer. Is “fewlabels label” still running?");
  }
  if (response.ok) return reply;
  throw response.status < 500 ? new Refusal(reply.error, response.status) : new Error(reply.error);
}

export const post = (action, body = {}) =>
  send(link(`api/${action}`), {
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...body, tab }),
    keepalive: action === "leave",
    signal: AbortSignal.timeout(PATIENCE),
  });

// Copies a file of at most `most` bytes to the server, and gives its path there.
export async function upload(file, most, otherwise) {
  if (file.size > most)
    throw new Error(`${file.name} has ${size(file.size)}, and the limit here is ${size(most)}. ${otherwise}`);
  return (await send(link("upload", { name: file.name }), { body: file })).path;
}

// Waits for long work that a call has started, and gives its result.
export async function finish({ errand }, onProgress) {
  for (;;) {
    const reply = await post("errand", { errand });
    if ("result" in reply) return reply.result;
    onProgress(reply.progress);
    await pause(150);
  }
}
