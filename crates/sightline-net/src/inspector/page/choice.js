/** @import { Listed } from "./snapshot.d.ts" */

/** No viewer has this id. */
const NOBODY = "0";

/**
 * Whom and what the page is about. The player is kept in the address's fragment, beside the token: that outlasts a
 * reload, and is never sent, so the token stays out of logs.
 */
export class Choice {
  /** @type {string | null} A net id. */
  entity = null;
  /** @type {{ id: string | null, player: string | null, label: string } | null} Until there is one, the server chooses. */
  #viewer = null;
  /** @type {string | null} */
  #run = null;
  #isAway = false;

  constructor() {
    this.#readAddress();
    addEventListener("hashchange", () => this.#readAddress());
  }

  get token() {
    return fragment().get("token");
  }

  get question() {
    return { viewer: this.#viewer?.id, player: this.#viewer?.player, entity: this.entity };
  }

  /** The name of the chosen viewer, while it is not connected. */
  get absentee() {
    return this.#isAway ? (this.#viewer?.label ?? null) : null;
  }

  /** @param {Listed} viewer */
  follow({ id, player, label }) {
    this.#viewer = { id, player, label };
    const address = fragment();
    if (address.get("player") === player) return;
    if (player === null) address.delete("player");
    else address.set("player", player);
    history.replaceState(null, "", `#${address}`);
  }

  /**
   * Stays with the viewer that the server answered with. A bot that nobody chose gives way to the first person.
   * @param {Listed | null} view
   */
  settle(view) {
    this.#isAway = !view;
    if (view && (this.#viewer || !view.is_bot)) this.follow(view);
  }

  /**
   * Says whether another server has taken the last one's place. Only a player's id means the same to both.
   * @param {string} run
   */
  enter(run) {
    const isRestart = this.#run !== null && this.#run !== run;
    this.#run = run;
    if (isRestart) this.entity = null;
    if (isRestart && this.#viewer) this.#viewer.id = NOBODY;
    return isRestart;
  }

  #readAddress() {
    const player = fragment().get("player");
    if (player && player !== this.#viewer?.player) this.#viewer = { id: null, player, label: `Player ${player}` };
  }
}

function fragment() {
  return new URLSearchParams(location.hash.slice(1));
}
