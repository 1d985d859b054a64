import assert from "node:assert/strict";
import { test } from "node:test";

import { PHONE, assertUncovered, enter, fingersOn, openInspector, openStage } from "./stage.js";

/** @import { Locator, Page } from "playwright-core" */

/** In metres. */
const BOLT_RANGE = 24;

/**
 * Walks until the position that the server reports is some metres to the east.
 * @param {Page} page
 * @param {() => Promise<unknown>} setOff
 */
async function walkEast(page, setOff = () => page.keyboard.down("KeyD")) {
  const start = Number((await page.locator("#position").innerText()).match(/-?\d+/));
  await setOff();
  await page.waitForFunction(
    (goal) => Number(document.querySelector("#position")?.textContent?.match(/-?\d+/)) >= goal,
    start + 3,
  );
  await page.keyboard.up("KeyD");
}

/**
 * Waits until the nearest other player's distance changes, with the same one nearest before and after.
 * @param {Page} page
 */
async function seeSomeoneMove(page) {
  const distances = await page.evaluateHandle(() => new Map());
  await page.waitForFunction((distances) => {
    const [name, distance, position] = ["#nearby dt", "#nearby dd", "#position"].map(
      (selector) => document.querySelector(selector)?.textContent ?? "",
    );
    // Only distances from one spot are compared. A spot is rounded, so its own corners are within 2 m.
    const key = `${name} from ${position}`;
    if (!distances.has(key)) distances.set(key, parseFloat(distance));
    return Math.abs(parseFloat(distance) - distances.get(key)) > 2;
  }, distances);
}

/**
 * Opens the inspector on a player's viewer, and returns it with a snapshot of that viewer's surroundings.
 * @param {Page} page
 */
async function inspect(page) {
  const inspector = await openInspector(page);
  const query = (/** @type {{ url(): string }} */ response) => new URL(response.url()).searchParams;
  const response = await inspector.waitForResponse((response) => query(response).has("player"));
  /** @type {{ map: { centre: number[], dots: { id: string, label?: string, at: number[] }[] } }} */
  const { map } = await response.json();

  /** @param {string} label Gives the metres east and south of the viewer's pawn. */
  function offsetOf(label) {
    const dot = map.dots.find((dot) => dot.label === label);
    assert.ok(dot, `${label} is not on the map`);
    return dot.at.map((metres, axis) => metres - map.centre[axis]);
  }
  return { inspector, offsetOf, dots: map.dots, reach: Number(query(response).get("reach")) };
}

/**
 * @param {Locator} canvas
 * @param {(side: number) => number[]} offset The pixels right of its middle and below it, given its longer side.
 */
async function clickOffCentre(canvas, offset) {
  const [width, height] = await canvas.evaluate((element) => [element.clientWidth, element.clientHeight]);
  const [right, down] = offset(Math.max(width, height));
  await canvas.click({ position: { x: width / 2 + right, y: height / 2 + down } });
}

test("a person joins a crowd, walks and sees a bot move", async (t) => {
  const { join, faults } = await openStage(t, 40);
  const page = await join("Ada");
  await walkEast(page);
  await seeSomeoneMove(page);
  assert.deepEqual(faults, []);
});

test("a dash costs stamina before the server has heard of it, and stamina comes back", async (t) => {
  const { demo, join, faults } = await openStage(t, 0);
  const page = await join("Ada");
  await page.locator("#delay", { hasText: "ms" }).waitFor();
  const stamina = await page.getByLabel("Stamina").elementHandle();
  await page.waitForFunction((bar) => bar.value === 1, stamina);
  await walkEast(page, async () => {
    demo.kill("SIGSTOP");
    await page.keyboard.down("Shift");
    await page.keyboard.down("KeyD");
    await page.waitForFunction((bar) => bar.value < 0.7, stamina);
    demo.kill("SIGCONT");
  });
  await page.waitForFunction((bar) => bar.value === 1, stamina);
  assert.deepEqual(faults, []);
});

// Without bots nobody moves, so each outcome is certain, and stays on the page until it is read.
test("a person takes a hit and reads explanations, and a name that looks like markup stays text", async (t) => {
  const { join, faults } = await openStage(t, 0);
  const [victim, caster] = [await join("<script>"), await join("Bo")];
  await caster.locator("#nearby").getByText("<script>").waitFor();
  const { inspector, offsetOf, dots, reach } = await inspect(caster);

  const aim = offsetOf("<script>");
  assert.ok(Math.hypot(...aim) < BOLT_RANGE, "a name decides where its player arrives: choose two that arrive closer");
  await clickOffCentre(caster.locator("#scene"), () => aim.map((metres) => (200 * metres) / Math.hypot(...aim)));
  await victim.getByRole("log").getByText("Bo hit you").waitFor({ state: "attached" });
  await victim.locator("#health-text", { hasText: /^80 \/ 100$/ }).waitFor();
  await caster.getByRole("log").getByText("You hit <script>").waitFor({ state: "attached" });
  assert.equal(await victim.locator("body script").count(), 0);
  await victim.close();

  await inspector.getByLabel("Net id").fill(dots.find(({ label }) => label === "Rogue").id);
  await inspector.getByLabel("Net id").press("Enter");
  await inspector.getByRole("heading", { name: "Rogue" }).waitFor();
  const toBanker = (/** @type {number} */ side) => offsetOf("Banker").map((metres) => (metres * side) / (2 * reach));
  await clickOffCentre(inspector.locator("#world"), toBanker);
  await inspector.getByRole("heading", { name: "Banker" }).waitFor();
  assert.match(await inspector.locator("#explanation").innerText(), /Banker.*: it is [\d.]+ m away/i);

  for (const page of [caster, inspector]) assert.equal(await page.locator("body script").count(), 0);
  assert.deepEqual(faults, []);
});

test("a person walks, casts and shields by touch", async (t) => {
  const { join, faults } = await openStage(t, 0, { device: PHONE });
  const [victim, caster] = [await join("<script>"), await join("Bo")];
  await caster.locator("#nearby").getByText("<script>").waitFor({ state: "attached" });
  const { inspector, offsetOf } = await inspect(caster);
  await inspector.close();
  const [aim, { width, height }] = [offsetOf("<script>"), PHONE.viewport];
  const [right, down] = aim.map((metres) => (100 * metres) / Math.hypot(...aim));
  await caster.touchscreen.tap(width / 2 + right, height / 2 + down);
  await victim.locator("#health-text", { hasText: /^80 \/ 100$/ }).waitFor();
  await victim.close();

  // A second client reads what the server makes of the fingers.
  const seen = await caster.evaluateHandle(async () => {
    const modules = ["/client/index.js", "/setup.js", "/protocol.js"].map((path) => import(path));
    const [{ connect }, { setup }, { SHIELD, nameOf, valueOf }] = await Promise.all(modules);
    const { client } = await connect(setup.url, { name: "<script>", certificateHash: setup.certificateHash });
    const bo = () => [...client.replicas.values()].find((replica) => nameOf(replica) === "Bo");
    return { shield: () => (client.update(performance.now()), bo() && valueOf(bo(), SHIELD)) };
  });
  const touch = await fingersOn(caster);
  await walkEast(caster, async () => {
    await touch("touchStart", { 1: [60, 500] });
    await touch("touchMove", { 1: [120, 500] });
  });
  await touch("touchMove", { 1: [60, 500] });
  const button = await caster.getByRole("button", { name: "Shield" }).boundingBox();
  await touch("touchStart", { 1: [60, 500], 2: [button.x + 30, button.y + 30] });
  await caster.waitForFunction((seen) => seen.shield() === 1, seen);
  await touch("touchEnd");
  await caster.waitForFunction((seen) => seen.shield() === 0, seen);
  assert.deepEqual(faults, []);
});

for (const [hand, device, controls] of [
  ["keys", {}, ["#keys"]],
  ["touch", PHONE, ["#keys", "#stick", "#shield"]],
]) {
  test(`in a window of any size, the controls for ${hand} show whole and uncovered`, async (t) => {
    const { open, url } = await openStage(t, 0, { device });
    const page = await open(url);
    await page.setViewportSize({ width: 320, height: 240 });
    await enter(page, "A name of twenty, Wm");
    await assertUncovered(page, controls);
  });
}

test("a person who is knocked out watches that as the caster saw it, beside the live game", async (t) => {
  const { join, faults } = await openStage(t, 0);
  const [victim, caster] = [await join("<script>"), await join("Bo")];
  await caster.locator("#nearby").getByText("<script>").waitFor();
  const { inspector, offsetOf } = await inspect(caster);
  const aim = offsetOf("<script>");
  await inspector.close();

  const killCam = victim.getByRole("figure", { name: "As Bo saw it" });
  const isShown = killCam.waitFor();
  const { width, height } = caster.viewportSize();
  await caster.mouse.move(...[width, height].map((side, axis) => side / 2 + (200 * aim[axis]) / Math.hypot(...aim)));
  await caster.mouse.down();
  await isShown;
  await killCam.waitFor({ state: "hidden" });
  await victim.locator("#health-text", { hasText: /^100 \/ 100$/ }).waitFor();
  assert.deepEqual(faults, []);
});

test("the delay that the page shows grows while the server is frozen", async (t) => {
  const { demo, join } = await openStage(t, 0);
  const page = await join("Ada");
  await page.locator("#delay", { hasText: "ms" }).waitFor();
  demo.kill("SIGSTOP");
  await page.waitForFunction(() => parseFloat(document.querySelector("#delay")?.textContent ?? "") > 2000);
});

test("a second login takes over the pawn where it stands, and the first is told", async (t) => {
  const { join, faults } = await openStage(t, 0);
  const first = await join("Ada");
  const start = await first.locator("#position").innerText();
  await walkEast(first);

  const second = await join("Ada");
  await first.getByRole("alert").getByText("joined under your name").waitFor();
  assert.notEqual(await second.locator("#position").innerText(), start);
  assert.deepEqual(faults, []);
});

test("a browser without WebTransport plays over a WebSocket", async (t) => {
  const { url, open, faults } = await openStage(t, 5, { flags: ["--transport", "websocket"] });
  const page = await open(url);
  await page.evaluate(() => delete globalThis.WebTransport);
  await enter(page, "Ada");
  assert.deepEqual(faults, []);
});

test("a page that flushes a thousand times a second is not closed as a flood", async (t) => {
  const { join } = await openStage(t, 0);
  const page = await join("Ada");
  const outcome = await page.evaluate(async () => {
    const [{ connect }, { setup }] = await Promise.all([import("/client/index.js"), import("/setup.js")]);
    const connection = await connect(setup.url, { name: "Bo", certificateHash: setup.certificateHash });
    let ended = null;
    connection.closed.then((closed) => (ended = closed.reason));
    let last = 0;
    for (let frame = 0; frame < 500; frame++) {
      for (let call = 0; call < 10; call++) {
        last = connection.client.sendInput(new Uint8Array(0));
        connection.flush();
      }
      await new Promise((resolve) => setTimeout(resolve));
    }
    while (!ended && connection.client.appliedInput < last) await new Promise((resolve) => setTimeout(resolve, 50));
    return ended ?? "playing";
  });
  assert.equal(outcome, "playing");
});
