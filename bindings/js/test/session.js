// The session that the engine's tests record.

import { readFileSync } from "node:fs";

const FILE = new URL("../../../crates/sightline/tests/golden/session.jsonl", import.meta.url);

export const session = readFileSync(FILE, "utf8").trim().split("\n").map((line) => JSON.parse(line));
export const hex = (bytes) => Buffer.from(bytes).toString("hex");
export const unhex = (text) => Buffer.from(text, "hex");

export function receive(client, now, channel, bytes) {
  return channel === "message" ? client.receiveMessage(now, bytes) : client.receiveDatagram(now, bytes);
}
