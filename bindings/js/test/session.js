// The sessions that the engine's tests record.

import { readFileSync } from "node:fs";

const FOLDER = new URL("../../../crates/sightline/tests/golden/", import.meta.url);
const read = (name) => readFileSync(new URL(name, FOLDER), "utf8").trim().split("\n").map((line) => JSON.parse(line));

export const [session, smoothing] = ["session.jsonl", "smoothing.jsonl"].map(read);
export const hex = (bytes) => Buffer.from(bytes).toString("hex");
export const unhex = (text) => Buffer.from(text, "hex");

export function receive(client, now, channel, bytes) {
  return channel === "message" ? client.receiveMessage(now, bytes) : client.receiveDatagram(now, bytes);
}
