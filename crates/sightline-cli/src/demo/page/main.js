// The door to the arena, and the frame loop.

import { ClosedError } from "/client/index.js";
import { Battle } from "./battle/battle.js";
import { Controls } from "./controls.js";
import { Scene } from "./draw/scene.js";
import { element } from "./elements.js";
import { Game } from "./game.js";
import { Hud } from "./hud.js";
import { KillCam } from "./kill_cam.js";
import { rules } from "./setup.js";

/** @type {Partial<Record<import("/client/index.js").CloseReason, string>>} */
const CAUSES = {
  lost: "The server doesn't answer. If it has been restarted, reload this page.",
  replaced: "Someone has joined under your name.",
  expired_ticket: "You were away for too long. Join again.",
};

const canvas = element("scene", HTMLCanvasElement);
const [door, nameField] = [element("door", HTMLFormElement), element("name", HTMLInputElement)];
const [button, trouble] = [element("join", HTMLButtonElement), element("trouble", HTMLElement)];
const scene = openScene();
const killCam = new KillCam();
const controls = new Controls(canvas, scene instanceof Battle ? scene.camera : undefined);

/** @type {Game | null} */
let game = null;
let lastFrame = performance.now();

function openScene() {
  for (const part of document.querySelectorAll(rules.crowd ? ".no-crowd" : ".crowd")) part.toggleAttribute("hidden", true);
  document.body.classList.toggle("battle", rules.crowd > 0);
  if (!rules.crowd) return new Scene(canvas, [...document.querySelectorAll("#hud section, #keys, #stick, #shield")]);
  element("crowd-size", HTMLElement).textContent = rules.crowd.toLocaleString("en");
  try {
    return new Battle(canvas);
  } catch (error) {
    trouble.textContent = error instanceof Error ? error.message : String(error);
    throw error;
  }
}

/** @param {Game | null} next */
function show(next) {
  game = next;
  door.hidden = !!game;
  element("hud", HTMLElement).hidden = !game;
}

/** @param {string} name */
async function play(name) {
  button.disabled = true;
  trouble.textContent = "";
  try {
    const joined = await Game.join(name, new Hud(), (clip) => killCam.play(clip));
    sessionStorage.setItem("name", name);
    element("inspector", HTMLAnchorElement).href = joined.inspector;
    show(joined);
    await joined.stay();
  } catch (error) {
    trouble.textContent = error instanceof ClosedError ? (CAUSES[error.reason] ?? error.message) : String(error);
  }
  show(null);
  button.disabled = false;
}

function frame() {
  requestAnimationFrame(frame);
  const now = performance.now();
  const seconds = (now - lastFrame) / 1000;
  const view = game?.frame(now, seconds, controls) ?? null;
  scene.draw(view, now / 1000);
  killCam.draw(now, seconds, view);
  lastFrame = now;
}

door.addEventListener("submit", (event) => {
  event.preventDefault();
  play(nameField.value.trim());
});
nameField.value ||= sessionStorage.getItem("name") ?? "";
button.disabled = false;
frame();
