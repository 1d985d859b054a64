// Checks the client against the Rust client on 10,000 figures, and says what a frame costs. The README has the commands.

import { Client, FigureArrays } from "../src/index.js";
import { assertDraws } from "./drawn.js";
import { readLines, receive, replay, unhex } from "./session.js";

const RUNS = 5;
/** The join is over by this frame. */
const STEADY_FROM = 600;

const frames = readLines(process.argv[2] ?? new URL("../../../target/tmp/battle.jsonl", import.meta.url));
const payloads = frames.map(({ received }) => received.map(([channel, text]) => [channel, unhex(text)]));

/** The whole process's, with its compiler and its collector, in milliseconds. */
function cpuTime() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function play() {
  const [client, arrays, origin] = [new Client(), new FigureArrays(), [0, 0, 0]];
  const costOf = (from, to, step) => {
    const start = cpuTime();
    for (let index = from; index < to; index++) step(frames[index].now, payloads[index]);
    return Number(((cpuTime() - start) / (to - from)).toFixed(3));
  };
  const draw = () => client.drawFigures(origin, arrays);
  const frame = (now, received) => {
    for (const [channel, bytes] of received) receive(client, now, channel, bytes);
    client.update(now);
    draw();
  };
  return {
    "ms a frame, first 10 s": costOf(0, STEADY_FROM, frame),
    "ms a frame, next 10 s": costOf(STEADY_FROM, frames.length, frame),
    "drawFigures alone": costOf(0, frames.length, draw),
    figures: arrays.count,
  };
}

console.table(Array.from({ length: RUNS }, play));
replay(frames, (client, frame) => frames.indexOf(frame) % 10 === 0 && assertDraws(client, frame));
console.log("Every tenth frame is drawn as by the Rust client.");
