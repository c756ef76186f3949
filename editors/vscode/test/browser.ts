// Uses the extension in code-server, through a real browser. tests/lsp/real_editors.py starts it.
//     node browser.js CHROMIUM URL SCREENSHOT
import assert from "node:assert/strict";
import { chromium, Page } from "playwright-core";

async function runCommand(page: Page, title: string): Promise<void> {
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(`>${title}`);
  await page.locator(".quick-input-list .monaco-list-row", { hasText: title }).first().click();
}

function line(page: Page, text: RegExp) {
  return page.locator(".view-line", { hasText: text }).first();
}

// The editor adds and removes the dimming in its own time.
async function awaitDimmed(page: Page, text: RegExp): Promise<void> {
  await line(page, text).locator("[class*=TextEditorDecorationType]").first().waitFor();
}

async function use(page: Page, screenshot: string): Promise<void> {
  await page.locator(".explorer-item", { hasText: "scale.glsl" }).dblclick();
  const variant = page.locator(".statusbar-item", { hasText: /scale_/ });
  await variant.filter({ hasText: "scale_float" }).waitFor();
  await awaitDimmed(page, /65504/);
  const colours = await line(page, /range/)
    .locator("span span")
    .evaluateAll((spans) => spans.map((span) => (span as { className: string }).className));
  assert.ok(new Set(colours).size > 2, "a template's statement is highlighted");

  await page.keyboard.press("Control+b"); // the side bar
  await line(page, /65504/).click();
  await page.keyboard.press("Home");
  await page.keyboard.press("Shift+End");
  await page.keyboard.insertText("sum = min(sum, HALF_MAX);");
  await page.locator(".squiggly-error").waitFor();
  await runCommand(page, "Go to Next Problem (Error, Warning, Info)");
  await page.locator(".marker-widget", { hasText: "all with DTYPE = half" }).waitFor();
  await page.locator(".part.editor").screenshot({ path: screenshot });
  await page.keyboard.press("Escape");

  await variant.click();
  await page.locator(".quick-input-list").getByText("scale_half", { exact: true }).click();
  await variant.filter({ hasText: "scale_half" }).waitFor();
  await awaitDimmed(page, /shape\.extent/);

  await line(page, /area\(index/).getByText("area").click();
  await page.keyboard.press("F12");
  await page.locator(".tab.active", { hasText: "shapes.glslh" }).waitFor();
  await page.locator(".tab", { hasText: "scale.glsl" }).click();
  await runCommand(page, "spvgen: Show Expanded GLSL");
  await line(page, /define\sT\sfloat16_t/).waitFor();
}

async function main([executablePath, url, screenshot]: string[]): Promise<void> {
  assert.ok(executablePath && url && screenshot);
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  const page = await browser.newPage({ viewport: { width: 800, height: 600 } });
  page.setDefaultTimeout(90_000);
  try {
    await page.goto(url);
    await use(page, screenshot);
  } catch (error) {
    await page.screenshot({ path: screenshot });
    throw error;
  } finally {
    await browser.close();
  }
}

void main(process.argv.slice(2));
