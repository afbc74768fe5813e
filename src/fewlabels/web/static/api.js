// Calls to the server, on behalf of this tab and this person.

const tab = crypto.getRandomValues(new Uint32Array(4)).join("-");
const token = new URLSearchParams(location.search).get("token");

export const person = {
  get name() { return localStorage.getItem("who"); },
  set name(name) { localStorage.setItem("who", name); },
};

export const link = (path, query = {}) => `${path}?${new URLSearchParams(token ? { ...query, token } : query)}`;

export async function call(action, body = {}) {
  const response = await fetch(link(`api/${action}`), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...body, tab, who: person.name }),
    keepalive: action === "leave",
  }).catch(() => {
    throw new Error("The server does not answer. Is `fewlabels label` still running?");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}
