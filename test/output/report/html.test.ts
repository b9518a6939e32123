import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { renderHtml } from '../../../src/output/report/html/page.js';
import { createTempDirectory } from '../../support/cli.js';
import { CHROMIUM, launchChromium } from './browser.js';
import {
  createManyTaskSession,
  createMultiSessionReport,
  createReport,
  createReportWithText,
  createStuckSession,
  removeTimestamps,
  WATCHER_COMMAND,
} from './samples.js';

describe.skipIf(!CHROMIUM && process.env.CI !== 'true')('the HTML report in Chromium', () => {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  /** `violations` collects console messages, which include CSP violations, and every request except the page's own. */
  async function openReport(input, options = {}) {
    const file = join(createTempDirectory(), 'report.html');
    writeFileSync(file, renderHtml(input));
    const page = await browser.newPage(options);
    onTestFinished(() => page.close());
    const url = pathToFileURL(file).href;
    const violations: string[] = [];
    page.on('console', (message) => violations.push(message.text()));
    page.on('request', (request) => request.url() === url || violations.push(request.url()));
    await page.goto(url);
    return { page, violations };
  }

  it('draws dead time where the run was lost', async () => {
    const { page, violations } = await openReport(createReport(createStuckSession()));
    const track = await page.locator('.track').first().boundingBox();
    const dead = await page.locator('.bar.dead').boundingBox();
    expect((dead.x - track.x) / track.width).toBeCloseTo(40 / 160, 1);
    expect(dead.width / track.width).toBeCloseTo(120 / 160, 1);
    expect(await page.locator('.inside').textContent()).toBe('2h lost');
    expect(await page.locator('.cause pre').first().innerText()).toBe(WATCHER_COMMAND);
    expect(violations).toEqual([]);
  });

  it('follows the light or dark setting', async () => {
    const { page } = await openReport(createReport(createStuckSession()));
    const getBrightness = async (colorScheme) => {
      await page.emulateMedia({ colorScheme });
      return page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)?.[0]));
    };
    expect(await getBrightness('light')).toBeGreaterThan(200);
    expect(await getBrightness('dark')).toBeLessThan(50);
  });

  it('shows transcript text as text', async () => {
    const hostile = '"\'></title></pre></svg><img src=x onerror=alert(1)><script>alert(1)</script>&amp;';
    for (const sessions of [1, 2]) {
      const { page, violations } = await openReport(createReportWithText(hostile, sessions));
      expect(await page.locator('img, script, [onerror]').count()).toBe(0);
      expect(await page.locator('.cause pre').first().innerText()).toBe(hostile);
      expect(violations).toEqual([]);
    }
  });

  it('has a policy that would stop a script', async () => {
    const { page } = await openReport(createReport(createStuckSession()));
    await expect(page.addScriptTag({ content: 'document.title = "ran"' })).rejects.toThrow(/Content Security Policy/);
  });

  it('draws by line when the log has no times', async () => {
    const { page } = await openReport(createReport(removeTimestamps(createStuckSession())));
    expect(await page.locator('figcaption').innerText()).toContain('drawn by line');
    expect((await page.locator('rect.task.bad').boundingBox()).width).toBeGreaterThan(20);
  });

  it('keeps the stuck task visible among 200, and lists them all', async () => {
    const { page } = await openReport(createReport(createManyTaskSession()));
    expect(await page.locator('.lane').count()).toBeLessThan(20);
    expect(await page.locator('rect.task.bad').count()).toBe(1);
    await page.getByText('200 background tasks').click();
    expect(await page.locator('.tasks tbody tr:visible').count()).toBe(200);
  });

  it('links from a ranking of 10,000 sessions to the worst', async () => {
    const { page } = await openReport(createMultiSessionReport(10_000));
    expect((await page.content()).length).toBeLessThan(1_000_000);
    await page.locator('.ranking a').first().click();
    expect(await page.locator(':target h2').innerText()).toContain('stuck-9990.jsonl');
  });

  it('fits a narrow window', async () => {
    for (const input of [createReport(createManyTaskSession()), createReportWithText('x'.repeat(500), 2)]) {
      const { page } = await openReport(input, { viewport: { width: 360, height: 700 } });
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    }
  });
});
