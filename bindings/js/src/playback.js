import { Clock, onWire } from "./clock.js";
import { BASE_DELAY, tickAt } from "./path.js";
import { Cadence } from "./path/cadence.js";
import { Track } from "./path/track.js";
import { Receipts } from "./receipts.js";

/** @import { Rate } from "./path/cadence.js" */
/** @import { Sample } from "./path/track.js" */
/** @import { Header } from "./wire/datagram.js" */

/** What decides the moment that each track is drawn at. It is their `Stream`. */
export class Playback {
  holdback = Cadence.unhindered();

  /**
   * @param {number} tickRate
   * @param {number} welcomeTick
   * @param {number} now In milliseconds.
   */
  constructor(tickRate, welcomeTick, now) {
    this.tickRate = tickRate;
    this.clock = new Clock(tickRate, now, welcomeTick + 1);
    this.receipts = new Receipts(welcomeTick);
    this.doubt = this.receipts.doubt;
  }

  /** The render time. */
  get now() {
    return this.clock.renderTime;
  }

  /**
   * Notes a datagram.
   * @param {number} now In milliseconds.
   * @param {Header} header
   * @returns {boolean} False for one that has come before, or is too old to tell.
   */
  accept(now, header) {
    const { tick, nextIn } = header;
    const isNewest = tick >= this.receipts.newestTick;
    if (!this.receipts.accept(header)) return false;
    this.clock.observe(now, tick, isNewest);
    if (isNewest) this.clock.expect(nextIn === 0 ? null : tick + nextIn);
    // It has come before anything was drawn on the doubt.
    else if (!header.split && tick >= this.now + BASE_DELAY) this.doubt.lift(tick);
    return true;
  }

  /**
   * Follows the holdback of a datagram that has been accepted.
   * @param {number} ticks
   * @param {number} tick
   * @returns {number | null} The tick from which that has changed.
   */
  holdBack(ticks, tick) {
    // News that is late takes effect late, rather than with a jump.
    const since = Math.max(tick, tickAt(this.now + BASE_DELAY));
    const isInTime = tick === this.receipts.newestTick || (since === tick && tick < this.holdback.newest.since);
    if (!isInTime || this.holdback.at(since).rate.ticks === ticks) return null;
    this.holdback.holdBack(since, ticks);
    return since;
  }

  /** @param {Track} track */
  timeOf(track) {
    return onWire(track.ownTime(this.now));
  }

  /**
   * @param {Track} track
   * @param {Sample} sample
   */
  add(track, sample) {
    track.insert(sample, this.now);
    track.trim(this.now);
  }

  /**
   * The track that goes on from `former` at another rate, or else a new one.
   * @param {Track | undefined} former
   * @param {Sample} sample
   * @param {Rate} rate
   * @param {number} precision
   * @returns {Track}
   */
  goOn(former, sample, rate, precision) {
    if (!former) return new Track(sample, rate, precision, this);
    former.setRate(rate, sample.tick, this.now);
    this.add(former, sample);
    return former;
  }
}
