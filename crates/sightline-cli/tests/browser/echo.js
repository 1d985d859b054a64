// The network crate's echo server, a firewall before it, and a blank page with the client in either browser.

import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { createInterface } from "node:readline";

const { EXAMPLES = "target/debug/examples" } = process.env;

/** Starts one of the crate's example servers, for as long as the test runs. */
export async function startServer(t, example = "echo_server") {
  const server = spawn(`${EXAMPLES}/${example}`, { stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => server.kill());
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  const [url, certificateHash] = (await lines.next()).value.split(" ");

  /** What the server prints, up to the reason of a disconnection. */
  async function story() {
    const told = [];
    do told.push((await lines.next()).value);
    while (told.at(-1).endsWith("bytes"));
    return told;
  }
  return { url, certificateHash, story };
}

/** Another way to a server, which swallows UDP and passes TCP on. `cut(n)` breaks what is open, and the next n too. */
export async function startFirewall(t, server) {
  const sockets = new Set();
  let refusals = 0;
  const tcp = createTcpServer({ noDelay: true }, (near) => {
    if (refusals-- > 0) return near.destroy();
    const far = connect({ host: "127.0.0.1", port: new URL(server.url).port, noDelay: true });
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  const udp = createSocket("udp4");
  await once(udp.bind(0, "127.0.0.1"), "listening");
  await once(tcp.listen(0, "127.0.0.1"), "listening");
  const cut = (next = 0) => {
    refusals = next;
    sockets.forEach((socket) => socket.destroy());
  };
  t.after(() => (cut(), tcp.close(), udp.close()));
  const [url, webSocketUrl] = [`https://127.0.0.1:${udp.address().port}`, `ws://127.0.0.1:${tcp.address().port}`];
  return { ...server, url, webSocketUrl, cut };
}

/** Opens a page whose `join` makes its `connection`, whose `echoes` counts events, and whose `statuses` lists those. */
export async function openPage(t, browser) {
  const site = createServer(async ({ url }, response) => {
    const script = await readFile(`bindings/js/src${url}`).catch(() => null);
    response.setHeader("Content-Type", script ? "text/javascript" : "text/html").end(script ?? "");
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  t.after(() => site.close().closeAllConnections());

  // A new tab would take longer than most tests.
  const [page] = await browser.pages();
  page.setDefaultTimeout(0);
  t.after(() => page.goto("about:blank"));
  await page.goto(`http://127.0.0.1:${site.address().port}/`);
  await page.evaluate(async () => {
    const { connect } = await import("/index.js");
    Object.assign(window, { echoes: 0, statuses: [] });
    const onChanges = (changes) => (window.echoes += changes.filter(({ type }) => type === "event").length);
    const onStatus = (status, cause) => window.statuses.push(cause ? `${status}: ${cause.reason}` : status);
    window.join = async (url, options) => (window.connection = await connect(url, { onChanges, onStatus, ...options }));
  });
  return page;
}

/** Returns the transport that the page has joined over, or else why it hasn't. */
export function join(page, { url, certificateHash, webSocketUrl = url.replace("https:", "ws:") }, options = {}) {
  return page.evaluate(
    ([url, options]) => window.join(url, options).then(({ transport }) => transport, (error) => error.reason ?? error.message),
    [url, { name: "Ada", certificateHash, webSocketUrl, ...options }],
  );
}
