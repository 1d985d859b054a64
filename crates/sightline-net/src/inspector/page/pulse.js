/** @import { Snapshot } from "./snapshot.d.ts" */

/** How late a tick may be before the page says so. */
const GRACE_MS = 1000;

/** Whether the page shows a live game. Only a new tick proves that: a paused game still answers. */
export class Pulse {
  /** @type {{ run: string, tick: number, heardAt: number, periodMs: number } | null} */
  #last = null;
  /** A hidden page asks nothing, so that silence is not the server's. */
  #watchedSince = performance.now();
  /** @type {string | null} Why the last request failed. */
  #failure = null;

  constructor() {
    let wasLive = true;
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) wasLive = !this.trouble;
      else if (wasLive) this.#watchedSince = performance.now();
    });
  }

  /** @param {Snapshot} snapshot */
  hear({ run, tick, tick_rate }) {
    this.#failure = null;
    if (run === this.#last?.run && tick === this.#last.tick) return;
    this.#last = { run, tick, heardAt: performance.now(), periodMs: 1000 / tick_rate };
  }

  /** @param {string} cause */
  fail(cause) {
    this.#failure = cause.trim();
  }

  get trouble() {
    if (!this.#last) return this.#failure && `No snapshot: ${this.#failure}`;
    const [now, { heardAt, periodMs }] = [performance.now(), this.#last];
    const isLate = now - Math.max(heardAt, this.#watchedSince) > periodMs + GRACE_MS;
    if (!isLate && !this.#failure) return null;
    return `No tick for ${Math.floor((now - heardAt) / 1000)} s${this.#failure ? `: ${this.#failure}` : ""}`;
  }
}
