import { drawMinimap } from "./draw/minimap.js";
import { element, withText } from "./elements.js";
import { Meter } from "./meter.js";
import { HEALTH, KNOCKOUTS, scoreOf, valueOf } from "./protocol.js";
import { rules } from "./setup.js";

/** @import { Client, Connection } from "/client/index.js" */
/** @import { View } from "./game.js" */

const REFRESH_MILLISECONDS = 100;
const FEED_LINES = 5;
const NEARBY_LINES = 3;

/** The panels over the scene. */
export class Hud {
  meter = new Meter();
  #refreshedAt = -Infinity;

  /**
   * @param {string} news
   * @param {boolean} isBad
   */
  tell(news, isBad) {
    const [feed, line] = [element("feed", HTMLElement), withText("li", news)];
    line.classList.toggle("bad", isBad);
    feed.append(line);
    if (feed.childElementCount > FEED_LINES) feed.firstElementChild?.remove();
  }

  /** @param {boolean} isShown */
  showReconnecting(isShown) {
    element("reconnecting", HTMLElement).hidden = !isShown;
  }

  /**
   * @param {number} now
   * @param {Connection} connection
   * @param {View} view
   */
  update(now, connection, view) {
    this.meter.update(now, connection);
    element("stamina", HTMLProgressElement).value = view.stamina;
    const { pawn, replicas, markers } = connection.client;
    if (!pawn || now - this.#refreshedAt < REFRESH_MILLISECONDS) return;
    this.#refreshedAt = now;

    const [{ download, delay }, [x, , z], health] = [this.meter, pawn.latestPose.position, valueOf(pawn, HEALTH)];
    const texts = {
      "own-name": view.own.name,
      "health-text": `${health} / ${rules.fullHealth}`,
      knockouts: valueOf(pawn, KNOCKOUTS),
      position: `x ${Math.round(x)}, z ${Math.round(z)}`,
      download: download === null ? "–" : `${(download / 1000).toFixed(1)} kB/s`,
      delay: delay === null ? "–" : `${Math.round(delay)} ms`,
      held: replicas.size,
      "full-rate": [...replicas.values()].filter(({ interval }) => interval === 1).length,
      markers: markers.size,
    };
    for (const [id, text] of Object.entries(texts)) element(id, HTMLElement).textContent = String(text);
    element("health", HTMLProgressElement).value = view.own.health;
    element("nearby", HTMLElement).replaceChildren(...nearby(view));
    element("score", HTMLElement).replaceChildren(...score(connection.client));
    drawMinimap(element("minimap", HTMLCanvasElement), view);
  }
}

/** @param {Client} client */
function score(client) {
  return scoreOf(client).flatMap(({ pawn, name, knockouts }, place) => {
    const term = withText("dt", `${place + 1}. ${name}`);
    term.className = pawn === client.pawn?.netId ? "own" : pawn ? "in-view" : "";
    return [term, withText("dd", String(knockouts))];
  });
}

/** @param {View} view */
function nearby({ own, actors }) {
  return actors
    .filter(({ kind, isOwn }) => kind === "player" && !isOwn)
    .map(({ name, x, z }) => ({ name, distance: Math.hypot(x - own.x, z - own.z) }))
    .sort((one, other) => one.distance - other.distance)
    .slice(0, NEARBY_LINES)
    .flatMap(({ name, distance }) => [withText("dt", name), withText("dd", `${distance.toFixed(1)} m`)]);
}
