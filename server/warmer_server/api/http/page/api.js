// All that a frontend needs to call Warmer: POST a request as JSON, and get the Search back.

// Where Warmer's HTTP port is. A copy of this page on another origin needs --cors-origin.
const SERVER = new URL(".", import.meta.url);

export function call(method, request) {
  return send(`warmer.v1.SearchService/${method}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(request),
  }).then((reply) => reply.json());
}

/** An address for an item's picture. Those in the server's own folder take the API key too. */
export async function pictureAddress(image, search, item) {
  if (/^(https?|data):/i.test(image)) return image;
  const reply = await send(`picture?${new URLSearchParams({ search, item })}`);
  return URL.createObjectURL(await reply.blob());
}

async function send(path, options = {}) {
  const headers = new Headers(options.headers);
  if (sessionStorage.apiKey) headers.set("Authorization", `Bearer ${sessionStorage.apiKey}`);
  const signal = AbortSignal.timeout(30_000);
  const reply = await fetch(new URL(path, SERVER), { ...options, headers, signal }).catch(() => {
    throw new Error("the server is out of reach; try again");
  });
  if (reply.ok) return reply;
  const { code, message = `the server said ${reply.status}` } = await reply.json().catch(() => ({}));
  throw Object.assign(new Error(message), { code });
}
