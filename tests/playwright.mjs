// Opens a page in the real Playwright with a state file, signs in there, and writes the file back.
import { existsSync } from "node:fs";
import { argv } from "node:process";
import { chromium } from "playwright-core";

const [executablePath, path, url, text] = argv.slice(2);
const browser = await chromium.launch({ executablePath });
const context = await browser.newContext(existsSync(path) ? { storageState: path } : {});
const page = await context.newPage();
await page.goto(url);
await page.getByText(text).waitFor();
await Promise.all([page.waitForResponse(/\/set/), page.getByText("Sign in").click()]);
await context.storageState({ path, indexedDB: true });
await browser.close();
