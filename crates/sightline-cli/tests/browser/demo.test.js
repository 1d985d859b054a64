import assert from "node:assert/strict";
import { test } from "node:test";

import { openStage } from "./stage.js";

/** @import { Page } from "playwright-core" */

/** The net id of the first entity that the arena spawns. */
const BANKER = "1";

/**
 * Holds a key until the position that the server reports has changed by some metres.
 * @param {Page} page
 */
async function walkEast(page) {
  const start = Number((await page.locator("#position").innerText()).match(/-?\d+/));
  await page.keyboard.down("KeyD");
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

test("a person joins, walks, sees a bot move, takes a hit and reads an explanation", async (t) => {
  const { join, faults } = await openStage(t, 40);
  const page = await join("<script>");
  assert.equal(await page.locator("body script").count(), 0);

  await walkEast(page);
  await seeSomeoneMove(page);
  await page.getByRole("log").getByText(/^\w+ \d+ hit you$/).first().waitFor({ state: "attached" });
  await page.locator("#health-text", { hasText: /^\d\d \/ 100$/ }).waitFor();

  const opened = page.context().waitForEvent("page");
  await page.getByRole("link", { name: "Open the inspector" }).click();
  const inspector = await opened;
  const option = inspector.locator("#viewer option", { hasText: "<script>" });
  await inspector.locator("#viewer").selectOption(await option.getAttribute("value"));
  await inspector.getByLabel("Net id").fill(BANKER);
  await inspector.getByLabel("Net id").press("Enter");
  await inspector.getByRole("heading", { name: "Banker" }).waitFor();
  assert.match(await inspector.locator("#explanation").innerText(), /Banker.*: it is [\d.]+ m away/i);
  assert.equal(await inspector.locator("body script").count(), 0);
  assert.deepEqual(faults, []);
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
