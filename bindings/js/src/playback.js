import { Arrivals } from "./arrivals.js";
import { Clock, roundToWire } from "./clock.js";
import { BASE_DELAY, tickAt } from "./path.js";
import { Cadence } from "./path/cadence.js";
import { Track } from "./path/track.js";

/** @import { Rate } from "./path/cadence.js" */
/** @import { Sample } from "./path/track.js" */
/** @import { Header } from "./wire/datagram.js" */

/** The clock, holdback and losses that decide when each track is drawn. It is the tracks' `Stream`. */
export class Playback {
  holdback = Cadence.withoutHoldback();

  /**
   * @param {number} tickRate
   * @param {number} welcomeTick
   * @param {number} now In milliseconds.
   */
  constructor(tickRate, welcomeTick, now) {
    this.tickRate = tickRate;
    this.clock = new Clock(tickRate, now, welcomeTick + 1);
    this.arrivals = new Arrivals(welcomeTick);
    this.lostTicks = this.arrivals.lostTicks;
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
    const isNewest = tick >= this.arrivals.newestTick;
    if (!this.arrivals.accept(header)) return false;
    this.clock.observe(now, tick, isNewest);
    if (isNewest) this.clock.expect(nextIn === 0 ? null : tick + nextIn);
    // It is out of order, but in time: nothing has been drawn yet as if it were lost.
    else if (!header.split && tick >= this.now + BASE_DELAY) this.lostTicks.clear(tick);
    return true;
  }

  /**
   * Applies the holdback of a datagram that has been accepted.
   * @param {number} ticks
   * @param {number} tick
   * @returns {number | null} The tick from which the holdback has changed, if it has.
   */
  holdBack(ticks, tick) {
    // A change that arrives late takes effect from now, so that entities don't jump.
    const since = Math.max(tick, tickAt(this.now + BASE_DELAY));
    const newest = this.arrivals.newestTick;
    if ((tick !== newest && since !== tick) || this.holdback.at(since).rate.ticks === ticks) return null;
    // That of an overtaken datagram holds only up to the next that has come.
    let next = tick + 1;
    while (next < newest && this.lostTicks.anyBetween(next, next)) next++;
    const later = this.holdback.at(next).rate.ticks;
    this.holdback.holdBack(since, ticks);
    if (next <= newest) this.holdback.holdBack(next, later);
    return since;
  }

  /** @param {Track} track */
  timeOf(track) {
    return roundToWire(track.ownTime(this.now));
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
   * Continues `former` at another rate, or without one starts a new track.
   * @param {Track | undefined} former
   * @param {Sample} sample
   * @param {Rate} rate
   * @param {number} precision
   * @returns {Track}
   */
  continueTrack(former, sample, rate, precision) {
    if (!former) return new Track(sample, rate, precision, this);
    former.leftAt = Infinity;
    former.setRate(rate, sample.tick, this.now);
    this.add(former, sample);
    return former;
  }
}
