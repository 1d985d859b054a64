// A running demo, and a headless Chromium to visit it with. `scripts/test-browser` runs these tests.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

/** @import { Page } from "playwright-core" */

export const PHONE = { viewport: { width: 390, height: 720 }, hasTouch: true, isMobile: true };
/** Every wait is for a condition, and only a failing test waits this long. */
const PATIENCE_SECONDS = 120;
const { SIGHTLINE = "target/debug/sightline", CHROMIUM = "/usr/bin/chromium" } = process.env;

/** @typedef {{ after: (cleanUp: () => unknown) => void }} Test */

/**
 * Starts a demo, for as long as the test runs.
 * @param {Test} test
 * @param {number} bots
 * @param {string[]} flags
 */
export async function startDemo(test, bots, flags = []) {
  const command = ["demo", "--bots", String(bots), "--seconds", String(5 * PATIENCE_SECONDS), ...flags];
  const demo = spawn(SIGHTLINE, command, { stdio: ["ignore", "pipe", "inherit"] });
  // It may have been stopped.
  test.after(() => demo.kill("SIGKILL"));
  const addresses = [];
  for await (const line of createInterface(demo.stdout)) {
    if (addresses.push(...(line.match(/http:\S+/) ?? [])) === 2) return { demo, url: addresses[0], inspectorUrl: addresses[1] };
  }
  throw new Error("the demo ended without printing its addresses");
}

/**
 * Starts both, for as long as the test runs.
 * @param {Test} test
 * @param {number} bots
 * @param {{ flags?: string[], device?: import("playwright-core").BrowserContextOptions }} options
 */
export async function openStage(test, bots, { flags, device } = {}) {
  const { demo, url, inspectorUrl } = await startDemo(test, bots, flags);
  const browser = await chromium.launch({ executablePath: CHROMIUM });
  test.after(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 900, height: 560 }, ...device });
  context.setDefaultTimeout(PATIENCE_SECONDS * 1000);

  /** @type {string[]} Whatever a page did that it shouldn't have. */
  const faults = [];
  context.on("weberror", (error) => faults.push(String(error.error())));
  context.on("request", (request) => {
    const { protocol, hostname } = new URL(request.url());
    if (protocol !== "data:" && hostname !== "127.0.0.1") faults.push(`loaded ${request.url()}`);
  });

  /** @param {string} address */
  async function open(address) {
    const page = await context.newPage();
    await page.goto(address);
    return page;
  }

  /** @param {string} name */
  const join = async (name) => enter(await open(url), name);
  return { demo, url, inspectorUrl, open, join, faults };
}

/**
 * Goes through the demo's door.
 * @param {Page} page
 * @param {string} name
 */
export async function enter(page, name) {
  await page.getByLabel("Your name").fill(name);
  await page.getByRole("button", { name: "Join" }).click();
  await page.getByRole("heading", { name, exact: true }).waitFor();
  return page;
}

/** @param {Page} page A player's. */
export async function openInspector(page) {
  const [inspector] = await Promise.all([
    page.context().waitForEvent("page"),
    page.getByRole("link", { name: "Open the inspector" }).click(),
  ]);
  return inspector;
}

/**
 * Fingers on a page. The function that it gives says where some of them are, as `{ id: [x, y] }`, or lifts them all.
 * @param {Page} page
 */
export async function fingersOn(page) {
  const session = await page.context().newCDPSession(page);
  return (/** @type {"touchStart" | "touchMove" | "touchEnd"} */ type, /** @type {Record<number, number[]>} */ fingers = {}) => {
    const touchPoints = Object.entries(fingers).map(([id, [x, y]]) => ({ id: Number(id), x, y }));
    return session.send("Input.dispatchTouchEvent", { type, touchPoints });
  };
}

/**
 * Checks that in a window of any size, these controls and the panels show whole and don't overlap.
 * @param {Page} page A player's.
 * @param {string[]} controls
 */
export async function assertUncovered(page, controls) {
  for (const [width, height] of [[320, 240], [320, 568], [568, 320], [844, 390], [700, 700], [860, 540], [860, 660], [1280, 720]]) {
    await page.setViewportSize({ width, height });
    const boxes = await Promise.all([...controls, "#self", "#network", "#surroundings"].map((id) => page.locator(id).boundingBox()));
    assert.ok(boxes.slice(0, -1).every(Boolean), `something is hidden at ${width} by ${height}`);
    const shown = boxes.filter(Boolean).map((box) => ({ ...box, right: box.x + box.width, bottom: box.y + box.height }));
    for (const a of shown) {
      const isInside = a.x >= 0 && a.y >= 0 && a.right <= width && a.bottom <= height;
      const isCovered = shown.some((b) => a !== b && a.x < b.right && b.x < a.right && a.y < b.bottom && b.y < a.bottom);
      assert.ok(isInside && !isCovered, `${JSON.stringify(a)} at ${width} by ${height}`);
    }
  }
}
