import assert from "node:assert/strict";
import { test } from "node:test";

import { PHONE, enter, fingersOn, openInspector, openStage, startDemo } from "./stage.js";

/** @import { Page } from "playwright-core" */

const DESKTOP = { viewport: { width: 1400, height: 800 } };

/**
 * Waits until the map has this name over it, and checks that the list agrees.
 * @param {Page} inspector
 * @param {string} name
 */
async function expectView(inspector, name) {
  const heading = inspector.getByRole("heading", { name: new RegExp(`^What ${name} has \\d+ held`) });
  await heading.waitFor();
  assert.equal(await inspector.locator("#viewer option:checked").textContent(), name);
}

/** @param {Page} inspector */
const expectHealth = (inspector) => inspector.locator("body:not(.stale) #status", { hasText: /\d Hz/ }).waitFor();
/** @param {Page} inspector */
const expectFrozen = (inspector) => inspector.locator(".stale #status", { hasText: /^No tick for \d+ s/ }).waitFor();

for (const [host, flags] of [["a lone server", []], ["a mesh", ["--workers", "2"]]]) {
  test(`on ${host}, the inspector opens on the person who opened it, and stays with them through a reload`, async (t) => {
    const { join, open, inspectorUrl, faults } = await openStage(t, 5, { flags });
    const early = await open(inspectorUrl);
    await early.locator("#view-note", { hasText: "held" }).waitFor();
    await join("Bo");
    await expectView(early, "Bo");
    await early.close();

    const ada = await join("Ada");
    const inspector = await openInspector(ada);
    await expectView(inspector, "Ada");
    await inspector.locator("#viewer").focus();
    await ada.reload();
    await inspector.getByRole("alert").getByText("Ada is not connected.").waitFor();
    assert.equal(await inspector.locator("#viewer option:checked").textContent(), "Ada (away)");
    await enter(ada, "Ada");
    await expectView(inspector, "Ada");

    await inspector.locator("#viewer").selectOption({ label: "Ash 1" });
    await expectView(inspector, "Ash 1");
    await inspector.reload();
    await expectView(inspector, "Ash 1");
    assert.deepEqual(faults, []);
  });
}

test("the inspector counts and draws a crowd of 10,000, and explains one of its figures", async (t) => {
  const { open, inspectorUrl, faults } = await openStage(t, 1, { flags: ["--crowd", "10000"], device: DESKTOP });
  const inspector = await open(inspectorUrl);
  await inspector.locator("#view-note", { hasText: /9,\d{3} in the crowd, every \d\.\d s/ }).waitFor();
  await inspector.locator("#bytes-note", { hasText: /[1-9]\d*\.\d crowd \(green\)/ }).waitFor();
  await inspector.locator("#view").hover();
  await inspector.mouse.wheel(0, 400);
  const legend = inspector.locator("#legend li", { hasText: /Crowd figure9,\d{3}/ });
  const colour = await legend.locator("i").evaluate((swatch) => swatch.style.backgroundColor.match(/\d+/g).map(Number));
  const green = await inspector.locator("#view").evaluate((/** @type {HTMLCanvasElement} */ canvas, colour) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((_, at) => at % 4 === 0 && colour.every((part, index) => Math.abs(data[at + index] - part) < 16)).length;
  }, colour);
  assert.ok(green > 1000, `${green} pixels have the crowd's colour`);

  const { map } = await (await inspector.waitForResponse(/snapshot/)).json();
  const distance = ({ at: [x, z] }) => Math.hypot(x - map.centre[0], z - map.centre[1]);
  const [farthest] = map.dots.filter(({ tier }) => tier === "crowd").sort((a, b) => distance(b) - distance(a));
  await inspector.getByLabel("Net id").fill(farthest.id);
  await inspector.getByLabel("Net id").press("Enter");
  await inspector.locator("#facts", { hasText: /FigureshownLook\d+ \(0x[\da-f]{4}\)/ }).waitFor();
  assert.match(await inspector.locator("#explanation").innerText(), /figure/);
  assert.deepEqual(faults, []);
});

test("the inspector shows no frozen, paused, slow or ended server as healthy", async (t) => {
  const { demo, open, inspectorUrl, faults } = await openStage(t, 1);
  const inspector = await open(inspectorUrl);
  await expectHealth(inspector);
  demo.kill("SIGSTOP");
  await expectFrozen(inspector);
  demo.kill("SIGCONT");
  await expectHealth(inspector);

  const json = await (await inspector.waitForResponse(/snapshot/)).json();
  let answer = () => ({ ...json, ticks: [] });
  await inspector.route(/snapshot/, (route) => route.fulfill({ json: answer() }));
  await expectFrozen(inspector);

  const figures = { milliseconds: 1, viewers: 2, reliable_bytes: 0, unreliable_bytes: 2000, crowd_bytes: 0 };
  const start = json.tick;
  answer = () => {
    const ticks = [0, 1, 2].map(() => ({ ...figures, seconds: (json.tick - start) / 10, tick: ++json.tick }));
    return { ...json, ticks };
  };
  await inspector.getByText("10.0 Hz, behind its 30 Hz").waitFor();
  assert.match(await inspector.locator("#bytes-note").innerText(), /^10\.0 kB\/s/);

  await inspector.unrouteAll({ behavior: "wait" });
  demo.kill("SIGKILL");
  await inspector.locator(".stale #status", { hasText: "the server doesn't answer" }).waitFor();
  assert.deepEqual(faults, []);
});

test("after a restart, the inspector takes nobody for the player or the entity that it showed", async (t) => {
  const { join, open, faults } = await openStage(t, 0);
  const [ada, next] = [await join("Ada"), await startDemo(t, 3)];
  const inspector = await openInspector(ada);
  await expectView(inspector, "Ada");
  await inspector.locator("#world").click();
  await inspector.locator("#name", { hasText: "Ada" }).waitFor();
  await inspector.route(/snapshot/, async (route) => {
    const url = `${next.inspectorUrl}snapshot${new URL(route.request().url()).search}`;
    await route.fulfill({ response: await route.fetch({ url }) });
  });
  await inspector.getByText("Ada is not connected.").waitFor();
  assert.equal(await inspector.locator("#name").innerText(), "Why?");
  await enter(await open(next.url), "Ada");
  await expectView(inspector, "Ada");
  await inspector.unrouteAll({ behavior: "ignoreErrors" });
  assert.deepEqual(faults, []);
});

test("on a phone the inspector fits the screen, and a pinch zooms its maps", async (t) => {
  const { open, inspectorUrl, faults } = await openStage(t, 1, { device: PHONE });
  const inspector = await open(inspectorUrl);
  await expectView(inspector, "Ash 1");
  assert.equal(await inspector.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
  const reachOf = (/** @type {{ url(): string }} */ request) => Number(new URL(request.url()).searchParams.get("reach"));
  const reach = reachOf(await inspector.waitForRequest(/snapshot/));
  const [touch, { x, y }] = [await fingersOn(inspector), await inspector.locator("#world").boundingBox()];
  await touch("touchStart", { 1: [x + 100, y + 99], 2: [x + 150, y + 99] });
  await touch("touchMove", { 1: [x + 75, y + 99], 2: [x + 175, y + 99] });
  await touch("touchEnd");
  await inspector.waitForRequest((request) => Math.abs(reachOf(request) - reach / 2) < 1);
  assert.deepEqual(faults, []);
});

test("the inspector has the keep's walls, and says which of them covers a bot", async (t) => {
  const { open, inspectorUrl, faults } = await openStage(t, 40, { device: DESKTOP });
  const inspector = await open(inspectorUrl);
  await inspector.locator("#view-note", { hasText: "held" }).waitFor();
  for (let sentence = ""; !/covered by the (wall "the keep's|barrier)/.test(sentence); ) {
    const { map, selected } = await (await inspector.waitForResponse(/snapshot/)).json();
    const covered = map.dots.find((dot) => dot.is_covered);
    assert.ok(map.walls.length >= 20);
    sentence = selected?.sentence ?? "";
    if (!covered) continue;
    await inspector.locator("#net-id").fill(covered.id);
    await inspector.keyboard.press("Enter");
  }
  assert.deepEqual(faults, []);
});
