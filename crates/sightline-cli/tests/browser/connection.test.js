// How the browser client's connection begins and ends, in each browser and over each transport.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { launchers } from "./browsers.js";
import { join, openPage, startFirewall, startServer } from "./echo.js";

/** Together they are many congestion windows, and each is more than one WebSocket message. */
const [COUNT, SIZE] = [6, 16_384];
const options = { timeout: 120_000 };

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

const statuses = (page) => page.evaluate(() => window.statuses);
const untilRejoined = (page) => page.waitForFunction(() => window.statuses.lastIndexOf("joined") > 1, { polling: 20 });

function testIn(launch) {
  let browser;
  before(async () => (browser = await launch()));
  after(() => browser.close());

  for (const transport of ["webtransport", "websocket"]) {
    test(`over ${transport}, a close comes after all that was sent, and with its reason`, options, async (t) => {
      const [server, page] = await Promise.all([startServer(t), openPage(t, browser)]);
      assert.equal(await join(page, server, { transport }), transport);
      assert.equal((await speak(page)).reason, "goodbye");
      assert.deepEqual(await server.story(), [...Array(COUNT).fill(`${SIZE} bytes`), "goodbye"]);

      assert.equal(await join(page, server, { transport, token: "unasked" }), "bad_token");
      for (const [word, reason] of Object.entries({ kick: "kicked", stop: "shutdown" })) {
        await page.evaluate(() => (window.echoes = 0));
        await join(page, server, { transport });
        assert.deepEqual(await speak(page, word), { reason, message: "as you wish", echoes: COUNT + 1 });
      }
    });

    test(`over ${transport}, a page moves on from each gateway that drains, past one that is full`, options, async (t) => {
      const [mesh, page] = await Promise.all([startServer(t, "three_gateways"), openPage(t, browser)]);
      await join(page, mesh, { transport, retryTime: 0 });
      const stays = await mesh.story();
      for (const word of ["full", "drain"]) {
        await page.evaluate((word) => {
          window.statuses = [];
          window.connection.client.sendMessage(new TextEncoder().encode(word));
        }, word);
        await page.waitForFunction(() => window.statuses.length > 1, { polling: 20 });
        assert.deepEqual(await statuses(page), ["connecting: reconnect", "joined"]);
        stays.push(...(await mesh.story()));
      }
      assert.equal(new Set(stays).size, 3);
    });
  }

  test("a page prefers WebTransport, and keeps its place when it is left without a goodbye", options, async (t) => {
    const [server, page] = await Promise.all([startServer(t), openPage(t, browser)]);
    assert.equal(await join(page, server), "webtransport");
    await page.reload();
    assert.deepEqual(await server.story(), ["lost"]);
  });

  test("where UDP is blocked, a page falls back by itself", options, async (t) => {
    const [server, page] = await Promise.all([startServer(t), openPage(t, browser)]);
    const [firewall, start] = [await startFirewall(t, server), Date.now()];
    assert.equal(await join(page, firewall), "websocket");
    t.diagnostic(`it joined after ${Date.now() - start} ms`);
    assert.equal((await speak(page, "kick")).echoes, COUNT + 1);
  });

  test("a lost page tries until it is back, unless it is told not to", options, async (t) => {
    const [server, page] = await Promise.all([startServer(t), openPage(t, browser)]);
    const firewall = await startFirewall(t, server);
    await join(page, firewall, { transport: "websocket", reconnects: false });
    firewall.cut();
    assert.equal(await page.evaluate(async () => (await window.connection.closed).resumable), true);
    await page.evaluate(() => window.connection.resume());
    assert.equal((await speak(page)).reason, "goodbye");

    await page.evaluate(() => (window.statuses = []));
    await join(page, firewall, { transport: "websocket", name: "Bo" });
    firewall.cut(1);
    await untilRejoined(page);
    assert.deepEqual([...new Set(await statuses(page))], ["connecting", "joined", "connecting: lost"]);
    assert.equal((await speak(page, "kick")).reason, "kicked");
  });

  test("a page moves on from a gateway that is gone for good", options, async (t) => {
    const [mesh, page] = await Promise.all([startServer(t, "three_gateways"), openPage(t, browser)]);
    const firewall = await startFirewall(t, mesh);
    await join(page, firewall, { transport: "websocket", retryTime: 0 });
    firewall.cut(Infinity);
    await untilRejoined(page);
    assert.notDeepEqual(await mesh.story(), await mesh.story());
  });

  test("a page falls back to nothing that it can't verify", options, async (t) => {
    const [server, page] = await Promise.all([startServer(t), openPage(t, browser)]);
    const secure = { ...server, webSocketUrl: null };
    assert.equal(await join(page, secure, { transport: "websocket", retryTime: 0 }), "lost");
    assert.match(await join(page, { ...server, webSocketUrl: "ws://play.invalid" }), /must start with wss:/);
  });
}

// The frozen browser only waits, so the others run meanwhile.
describe("a connection", { concurrency: 2 }, () => {
  test("a browser that was frozen until it was dropped learns of it in time, and resumes by itself", options, async (t) => {
    const launched = await launchers.Chromium();
    const [server, page] = await Promise.all([startServer(t), openPage(t, launched)]);
    t.after(() => launched.close());
    await join(page, server, { transport: "webtransport" });
    await page.evaluate(() => void setInterval(() => window.connection.client.sendMessage(new Uint8Array(1)), 20));
    await page.waitForFunction(() => window.echoes > 10, { polling: 20 });
    // The browser leads a process group of its own.
    process.kill(-launched.process().pid, "SIGSTOP");
    const story = await server.story().finally(() => process.kill(-launched.process().pid, "SIGCONT"));
    assert.equal(story.at(-1), "lost");
    await untilRejoined(page);
    assert.deepEqual((await statuses(page)).slice(0, 3), ["connecting", "joined", "connecting: lost"]);
  });

  describe("in each browser", { concurrency: 1 }, () => {
    for (const [name, launch] of Object.entries(launchers)) describe(name, () => testIn(launch));
  });
});
