// How the browser client's connection ends, against the network crate's echo server.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { chromium } from "playwright-core";

const { ECHO_SERVER = "target/debug/examples/echo_server", CHROMIUM = "/usr/bin/chromium" } = process.env;
/** Together they are many congestion windows. */
const [COUNT, SIZE] = [10, 10_000];
const options = { timeout: 120_000 };

/** A page whose `connection` has joined a server of its own, and whose `echoes` counts events. */
async function join(t) {
  const server = spawn(ECHO_SERVER, { stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => server.kill());
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  const [url, certificateHash] = (await lines.next()).value.split(" ");

  const site = createServer(async ({ url }, response) => {
    const script = await readFile(`bindings/js/src${url}`).catch(() => null);
    response.setHeader("Content-Type", script ? "text/javascript" : "text/html").end(script ?? "");
  });
  await new Promise((resolve) => site.listen(0, "127.0.0.1", resolve));
  t.after(() => site.close().closeAllConnections());

  const launched = await chromium.launchServer({ executablePath: CHROMIUM, host: "127.0.0.1" });
  t.after(() => launched.kill());
  const page = await (await chromium.connect(launched.wsEndpoint())).newPage();
  await page.goto(`http://127.0.0.1:${site.address().port}/`);
  await page.evaluate(
    async ([url, certificateHash]) => {
      const { connect } = await import("/index.js");
      const onChanges = (changes) => (window.echoes += changes.filter(({ type }) => type === "event").length);
      window.echoes = 0;
      window.connection = await connect(url, { name: "Ada", certificateHash, onChanges });
    },
    [url, certificateHash],
  );

  /** What the server prints, up to the reason of a disconnection. */
  async function story() {
    const told = [];
    do told.push((await lines.next()).value);
    while (told.at(-1).endsWith("bytes"));
    return told;
  }
  // The browser leads a process group of its own.
  return { page, story, signal: (name) => process.kill(-launched.process().pid, name) };
}

function speak(page, lastWord) {
  return page.evaluate(
    async ([count, size, lastWord]) => {
      const { connection } = window;
      for (let sent = 0; sent < count; sent++) connection.client.sendMessage(new Uint8Array(size));
      if (lastWord) connection.client.sendMessage(new TextEncoder().encode(lastWord));
      else connection.close();
      const { reason, message } = await connection.closed;
      return { reason, message, echoes: window.echoes };
    },
    [COUNT, SIZE, lastWord],
  );
}

test("the game reads every message before a goodbye", options, async (t) => {
  const { page, story } = await join(t);
  assert.equal((await speak(page)).reason, "goodbye");
  assert.deepEqual(await story(), [...Array(COUNT).fill(`${SIZE} bytes`), "goodbye"]);
});

for (const [word, reason] of Object.entries({ kick: "kicked", stop: "shutdown" })) {
  test(`a page gets every event before it is closed as ${reason}`, options, async (t) => {
    const { page } = await join(t);
    assert.deepEqual(await speak(page, word), { reason, message: "as you wish", echoes: COUNT + 1 });
  });
}

test("a page that is left without a goodbye keeps its place", options, async (t) => {
  const { page, story } = await join(t);
  await page.reload();
  assert.deepEqual(await story(), ["lost"]);
});

test("a browser that was frozen until it was dropped learns of it in time to resume", options, async (t) => {
  const { page, story, signal } = await join(t);
  await page.evaluate(() => void setInterval(() => window.connection.client.sendMessage(new Uint8Array(1)), 20));
  await page.waitForFunction(() => window.echoes > 10);
  signal("SIGSTOP");
  assert.equal((await story()).at(-1), "lost");
  signal("SIGCONT");
  const woke = Date.now();
  assert.equal(await page.evaluate(async () => (await window.connection.closed).reason), "lost");
  t.diagnostic(`it learnt after ${Date.now() - woke} ms`);
  await page.evaluate(() => window.connection.resume());
});
