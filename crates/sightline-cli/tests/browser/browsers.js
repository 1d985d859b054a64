// The browsers that the client's connection is tested in. Puppeteer drives them, since Playwright needs its own Firefox.

import { launch } from "puppeteer-core";

const { CHROMIUM = "/usr/bin/chromium", FIREFOX = "/usr/bin/firefox-esr" } = process.env;
/** Only a failing test waits this long. */
const timeout = 120_000;

export const launchers = {
  Chromium: () => launch({ executablePath: CHROMIUM, timeout, args: process.getuid?.() === 0 ? ["--no-sandbox"] : [] }),
  Firefox: () => launch({ browser: "firefox", executablePath: FIREFOX, timeout }),
};
