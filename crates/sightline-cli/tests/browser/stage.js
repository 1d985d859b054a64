// A running demo, and a headless Chromium to visit it with. `scripts/test-browser` runs these tests.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

/** Every wait is for a condition, and only a failing test waits this long. */
const PATIENCE_SECONDS = 120;
const { SIGHTLINE = "target/debug/sightline", CHROMIUM = "/usr/bin/chromium" } = process.env;

/**
 * Starts both, for as long as the test runs.
 * @param {{ after: (cleanUp: () => unknown) => void }} test
 * @param {number} bots
 */
export async function openStage(test, bots) {
  const flags = ["--bots", String(bots), "--seconds", String(5 * PATIENCE_SECONDS)];
  const demo = spawn(SIGHTLINE, ["demo", ...flags], { stdio: ["ignore", "pipe", "inherit"] });
  test.after(() => demo.kill());
  const url = await firstAddress(demo.stdout);

  const browser = await chromium.launch({ executablePath: CHROMIUM });
  test.after(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 900, height: 560 } });
  context.setDefaultTimeout(PATIENCE_SECONDS * 1000);

  /** @type {string[]} Whatever a page did that it shouldn't have. */
  const faults = [];
  context.on("weberror", (error) => faults.push(String(error.error())));
  context.on("request", (request) => {
    const { protocol, hostname } = new URL(request.url());
    if (protocol !== "data:" && hostname !== "127.0.0.1") faults.push(`loaded ${request.url()}`);
  });

  /** @param {string} name */
  async function join(name) {
    const page = await context.newPage();
    await page.goto(url);
    await page.getByLabel("Your name").fill(name);
    await page.getByRole("button", { name: "Join" }).click();
    await page.getByRole("heading", { name, exact: true }).waitFor();
    return page;
  }
  return { join, faults };
}

/** @param {NodeJS.ReadableStream} output */
async function firstAddress(output) {
  for await (const line of createInterface(output)) {
    const [address] = line.match(/http:\S+/) ?? [];
    if (address) return address;
  }
  throw new Error("the demo ended without printing an address");
}
