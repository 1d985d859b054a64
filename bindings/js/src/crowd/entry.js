import { distance } from "../pose.js";
import { yawOfFigure } from "../wire/page.js";
import { Motion } from "./motion.js";

/** @import { Vector } from "../pose.js" */
/** @import { WireFigure } from "../wire/page.js" */
/** @import { Movement } from "./motion.js" */
/** @import { KnownPage } from "./pages.js" */
/** @import { Rows } from "./rows.js" */
/** @import { Timing } from "./timing.js" */

/** @typedef {{ figure: WireFigure, classId: number, isMoving: boolean, tick: number, subscription: number }} Sample */
/**
 * How a replica or marker is drawn as it goes, and its newest position, if that is of use to its figure.
 * @typedef {{ drawn: Movement, newest: { position: Vector, tick: number, precision: number } | null }} Handover
 */

/** What a client has of one figure. */
export class Entry {
  /** @readonly */
  motion = new Motion();
  /** Whether a replica or a marker stands for it. */
  #isEclipsed = false;
  /** Whether it has departed, and has not arrived anywhere since. */
  #isGone = false;
  // Its newest sample.
  #figure;
  #classId;
  #isMoving;
  #tick;
  #subscription;
  /** The tick of its course, which may be from a replica. */
  #steeredAt = 0;
  /**
   * The newest page to list it, with the lane and that page's tick. Without one it is drawn until the horizon passes
   * `#unlistedAt`, since it has probably walked into another region.
   * @type {KnownPage | null}
   */
  #page = null;
  #lane = 0;
  #listedAt = 0;
  #unlistedAt;
  /** The tick of its oldest sample. */
  #knownSince;
  /** The subscription that it had before this one, and the tick of its first sample in this. */
  #cameFrom = 0;
  #cameAt = 0;
  /** When it was last snapped to a new place, and how many frames had been drawn when it appeared there. */
  #jumpedAt = 0;
  #appearedAfter = 0;
  /** How many had been drawn when it last came into view. */
  #shownAfter;
  #timing;
  /** Where every change to how it is drawn is copied. */
  #rows;
  #row;

  /**
   * @param {Sample} sample
   * @param {Timing} timing
   * @param {Rows} rows
   * @param {number} row
   */
  constructor({ figure, classId, isMoving, tick, subscription }, timing, rows, row) {
    this.#figure = figure;
    this.#classId = classId;
    this.#isMoving = isMoving;
    this.#subscription = subscription;
    this.#tick = this.#unlistedAt = this.#knownSince = tick;
    this.#timing = timing;
    this.#shownAfter = timing.frames;
    this.#rows = rows;
    this.#row = row;
    this.#snap();
    this.#file();
  }

  get figure() {
    return this.#figure;
  }

  get classId() {
    return this.#classId;
  }

  get tick() {
    return this.#tick;
  }

  /**
   * Its newest position, from its carrier if it has one.
   * @returns {Vector}
   */
  get position() {
    const { precision } = this.#timing;
    return [this.#figure.x * precision, this.#figure.y * precision, this.#figure.z * precision];
  }

  get subscription() {
    return this.#page?.subscription ?? this.#subscription;
  }

  get knownSince() {
    return this.#knownSince;
  }

  get jumpedAt() {
    return this.#jumpedAt;
  }

  get isEclipsed() {
    return this.#isEclipsed;
  }

  get isGone() {
    return this.#isGone;
  }

  get isShown() {
    return !this.#isEclipsed && !this.#isGone;
  }

  /** Whether a frame has shown it, here or before a jump. */
  get isOnScreen() {
    return this.isShown && this.#timing.frames > this.#shownAfter;
  }

  /**
   * Precedes a sample. One that has been gone for more than a moment is not where it was.
   * @param {number} tick The sample's.
   */
  comeBack(tick) {
    this.depart(tick, true);
    this.#shownAfter = this.#timing.frames;
  }

  /** Whether a frame has shown it since it appeared where it is. */
  get hasBeenDrawn() {
    return this.isShown && this.#timing.frames > this.#appearedAfter;
  }

  /**
   * Whether it was on no page at a tick as of which the client has them all.
   * @param {number} horizon
   */
  isMissingAt(horizon) {
    return !this.#isGone && !this.#page && this.#unlistedAt <= horizon;
  }

  /**
   * Notes that a page lists it, unless a newer one has.
   * @param {KnownPage} page
   * @param {number} lane
   */
  list(page, lane) {
    if (page.tick < this.#listedAt) return;
    this.#page = page;
    this.#lane = lane;
    this.#listedAt = page.tick;
  }

  /**
   * Notes that a page no longer has it in a lane.
   * @param {KnownPage} page
   * @param {number} lane
   */
  unlist(page, lane) {
    if (this.#page === page && this.#lane === lane) [this.#page, this.#unlistedAt] = [null, page.tick];
  }

  /**
   * Follows a departure, which a later page may have overtaken.
   * @param {number} tick
   * @param {boolean} isJump
   */
  depart(tick, isJump) {
    if (this.#listedAt < tick) [this.#isGone, this.#page] = [true, null];
    if (isJump || this.#listedAt > tick) this.jump(tick);
    this.#file();
  }

  /**
   * Stops easing over from where it was before a tick.
   * @param {number} tick
   */
  jump(tick) {
    if (this.#jumpedAt >= tick) return;
    this.#snap();
    this.#jumpedAt = tick;
    this.#file();
  }

  /**
   * Follows the close of another subscription, which would have removed it had no page overtaken that.
   * @param {number} subscription
   * @param {number} tick
   */
  outlive(subscription, tick) {
    if (this.#cameFrom !== subscription || this.#cameAt < tick) return;
    this.#knownSince = this.#cameAt;
    this.#snap();
    this.#file();
  }

  /**
   * Takes a sample, unless it has a newer.
   * @param {Sample} sample
   * @param {Movement | null} reframed How it is drawn, as seen from a new carrier. Without that, a change of carrier
   *   snaps.
   */
  follow({ figure, classId, isMoving, tick, subscription }, reframed) {
    this.#knownSince = Math.min(this.#knownSince, tick);
    if (tick < this.#tick || (tick === this.#tick && !this.#isGone)) return;
    const wasGone = this.#isGone;
    const hasTeleported = figure.teleports !== 0 && figure.teleports !== this.#figure.teleports;
    const hasJumped = hasTeleported || this.#jumpedAt > this.#tick || classId !== this.#classId;
    const isSameFrame = figure.carrier === this.#figure.carrier;
    this.#isGone = false;
    this.#figure = figure;
    this.#classId = classId;
    this.#isMoving = isMoving;
    this.#tick = this.#unlistedAt = tick;
    if (subscription !== this.#subscription) [this.#cameFrom, this.#cameAt] = [this.#subscription, tick];
    this.#subscription = subscription;

    const drawn = isSameFrame ? this.motion.at(this.#timing.now) : reframed;
    if (drawn && !hasJumped) {
      this.#changeCourse(drawn, isSameFrame && isMoving);
    } else {
      if (!wasGone) this.#jumpedAt = tick;
      this.#snap();
    }
    this.#file();
  }

  /** Follows the coming of its replica or marker. */
  eclipse() {
    this.#isEclipsed = true;
    this.#file();
  }

  /**
   * Follows the going of its replica or marker.
   * @param {Handover | null} handover
   */
  expose(handover) {
    this.#isEclipsed = false;
    if (handover) this.#takeOver(handover);
    this.#file();
  }

  /** @param {number} row */
  moveTo(row) {
    this.#row = row;
    this.#file();
  }

  #file() {
    this.#rows.set(this.#row, this);
  }

  /**
   * @param {Movement} drawn
   * @param {boolean} isUnderWay Whether the newest sample continues the course.
   */
  #changeCourse(drawn, isUnderWay) {
    const { motion, position, tick } = this;
    const timing = this.#timing;
    if (!isUnderWay) {
      motion.stand(position, yawOfFigure(this.#figure), timing.timeOf(tick));
    } else if (tick > this.#steeredAt) {
      const gap = Math.fround((tick - this.#steeredAt) / timing.tickRate);
      motion.follow(position, yawOfFigure(this.#figure), timing.timeOf(tick), gap, timing.precision);
    } else {
      return;
    }
    this.#steeredAt = tick;
    motion.easeFrom(drawn, timing.now);
  }

  /**
   * Goes on from a replica or marker. Its newest position is likely to be better than the figure's own course, but
   * counts only if another sample is sure to follow.
   * @param {Handover} handover
   */
  #takeOver({ drawn, newest }) {
    const timing = this.#timing;
    if (newest) {
      const { position, tick, precision } = newest;
      const isNewer = tick > this.#tick;
      if (this.#isMoving || (isNewer && distance(position, this.position) > timing.precision + precision)) {
        this.motion.steer(drawn.velocity, isNewer ? { position, time: timing.timeOf(tick) } : null);
        this.#steeredAt = Math.max(tick, this.#tick);
      }
    }
    this.motion.easeFrom(drawn, timing.now);
    this.#appearedAfter = 0;
  }

  #snap() {
    this.motion.stand(this.position, yawOfFigure(this.#figure), this.#timing.timeOf(this.#tick));
    [this.#steeredAt, this.#appearedAfter] = [this.#tick, this.#timing.frames];
  }
}
