import assert from "node:assert/strict";
import { test } from "node:test";

import { PHONE, assertUncovered, fingersOn, openStage } from "./stage.js";

/** @import { Page } from "playwright-core" */

const flags = ["--crowd", "400"];
/** Without a graphics card, each pixel takes time. */
const SMALL = { viewport: { width: 500, height: 280 } };

/**
 * Waits until a count on the page is within bounds, and returns it.
 * @param {Page} page
 * @param {string} id
 */
async function countOf(page, id, least = 0, most = 1e9) {
  const isWithin = ([id, least, most]) => {
    const count = parseInt(document.getElementById(id).textContent.replace(",", ""));
    return count >= least && count <= most && { count };
  };
  return (await (await page.waitForFunction(isWithin, [id, least, most])).jsonValue()).count;
}

/**
 * Waits for a frame in which, below the horizon and the shore, these strong colours abound and the others are absent.
 * @param {Page} page
 * @param {("red" | "blue" | "yellow" | "teal")[]} colours
 */
function seeOnly(page, colours) {
  return page.waitForFunction((colours) => {
    const field = document.querySelector("#field");
    const pen = new OffscreenCanvas(field.width, field.height).getContext("2d", { willReadFrequently: true });
    pen.drawImage(field, 0, 0);
    const { data } = pen.getImageData(0, field.height * 0.3, field.width, field.height * 0.7);
    const counts = { red: 0, blue: 0, yellow: 0, teal: 0 };
    for (let at = 0; at < data.length; at += 4) {
      const [red, green, blue] = [data[at], data[at + 1], data[at + 2]];
      counts.red += red > 100 && red > 2.5 * green;
      counts.blue += blue > 100 && blue > 1.4 * green && blue > 3 * red;
      counts.yellow += green > 160 && green > 2 * blue;
      counts.teal += green > 100 && green > 1.8 * red && blue > 0.8 * green && blue < 1.2 * green;
    }
    // The player is yellow too, but small.
    return Object.entries(counts).every(([colour, count]) => (colours.includes(colour) ? count > 150 : count < 100));
  }, colours);
}

test("a person sees every soldier, fells one, tints the tiers and zooms", async (t) => {
  const { join, faults } = await openStage(t, 0, { flags, device: SMALL });
  const page = await join("Ada");
  await countOf(page, "drawn-soldier", 400, 400);
  await page.locator("#download", { hasText: "kB/s" }).waitFor();

  // The armies meet in the middle of the island. The ground is seen from a low angle, which shortens it.
  const [x, z] = (await page.locator("#position").innerText()).match(/-?\d+/g).map(Number);
  await page.mouse.move(250 - (50 * x) / Math.hypot(x, z), 140 - (20 * z) / Math.hypot(x, z));
  await page.mouse.down();
  await page.getByRole("log").getByText("You felled a soldier").first().waitFor({ state: "attached" });
  await page.mouse.up();
  await countOf(page, "knockouts", 1);

  await seeOnly(page, ["red", "blue"]);
  await page.keyboard.press("KeyT");
  await seeOnly(page, ["yellow", "teal"]);
  await page.getByRole("switch", { name: "Tint the tiers" }).uncheck();
  await seeOnly(page, ["red", "blue"]);

  await page.mouse.move(150, 150);
  await page.mouse.wheel(0, 3000);
  await countOf(page, "drawn-metres", 150);
  await countOf(page, "drawn-soldier", 400, 400);
  await page.keyboard.down("KeyE");
  await countOf(page, "drawn-metres", 0, 20);
  assert.deepEqual(faults, []);
});

test("a soldier is the same picture as a replica and as a figure, unless the tiers are tinted", async (t) => {
  const { open, url } = await openStage(t, 0, { flags, device: SMALL });
  const page = await open(url);
  const pictures = await page.evaluate(async () => {
    const { Renderer } = await import("/battle/renderer.js");
    const canvas = Object.assign(document.createElement("canvas"), { width: 96, height: 96 });
    const renderer = new Renderer(canvas.getContext("webgl2", { stencil: true }));
    const uniforms = { eye: [0, 2, 6], tilt: [1, 0], lens: [2, 2], range: [6], seconds: [0] };
    const picture = (tier, look, isTinted) => {
      const actors = tier === "replica" ? [{ id: 2n ** 52n + 7n, kind: "soldier", x: 0.5, height: 0, z: 1, yaw: 1, look }] : [];
      const netIds = new BigUint64Array([2n ** 52n + 7n]);
      const figures = { count: 1 - actors.length, netIds, classes: [0], positions: [0.5, 0, 1], yaws: [1], looks: [look] };
      renderer.draw({ actors, figures, markers: [], classes: [{ name: "soldier" }] }, 0, isTinted, uniforms);
      return canvas.toDataURL();
    };
    const both = (look, isTinted) => ["replica", "figure"].map((tier) => picture(tier, look, isTinted));
    return { red: both(0b0100000, false), blueBanner: both(0b1011100, false), tinted: both(0, true) };
  });
  for (const [replica, figure] of [pictures.red, pictures.blueBanner]) assert.ok(replica === figure);
  assert.ok(pictures.red[0] !== pictures.blueBanner[0] && pictures.tinted[0] !== pictures.tinted[1]);
});

test("two fingers pinch to zoom, and the crowd's panel leaves the controls uncovered", async (t) => {
  const { join, faults } = await openStage(t, 0, { flags, device: { ...PHONE, ...SMALL } });
  const page = await join("Ada");
  const [before, touch] = [await countOf(page, "drawn-metres"), await fingersOn(page)];
  await touch("touchStart", { 1: [20, 150], 2: [200, 150] });
  await touch("touchMove", { 1: [80, 150], 2: [140, 150] });
  await touch("touchEnd");
  await countOf(page, "drawn-metres", 3 * before - 2, 3 * before + 2);
  // The layout needs no more frames, which would be slow in the larger windows.
  await page.evaluate(() => void (globalThis.requestAnimationFrame = () => 0));
  await assertUncovered(page, ["#keys", "#stick", "#shield"]);
  assert.deepEqual(faults, []);
});

test("a browser without WebGL 2 is told so at the door", async (t) => {
  const { open, url } = await openStage(t, 0, { flags, device: SMALL });
  const page = await open("about:blank");
  await page.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null));
  await page.goto(url);
  await page.getByRole("alert").getByText("no WebGL 2").waitFor();
  assert.ok(await page.getByRole("button", { name: "Join" }).isDisabled());
});
