// Reads {chromium, dashboards, pictures} from stdin, draws each dashboard, and prints what its stats and bars show.
const fs = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const esbuild = require('esbuild');
const { chromium } = require('playwright-core');
const sharp = require('sharp');

const SMALL = { palette: true, dither: 0 };

async function main() {
  const request = JSON.parse(fs.readFileSync(0, 'utf8'));
  const { outputFiles } = await esbuild.build({
    entryPoints: [path.join(__dirname, 'page.jsx')],
    bundle: true,
    write: false,
    outdir: 'unwritten',
    external: ['monaco-editor'], // large, and loaded only by editors
    loader: { '.woff2': 'dataurl' },
    define: { 'process.env.NODE_ENV': '"production"', global: 'window' },
    logLevel: 'error',
  });
  const bundled = (extension) => ({ content: outputFiles.find((file) => file.path.endsWith(extension)).text });

  const browser = await chromium.launch({ executablePath: request.chromium, args: ['--disable-lcd-text'] });
  try {
    const page = await browser.newPage({ viewport: { width: 1920, height: 1080 }, timezoneId: 'UTC', offline: true });
    page.setDefaultTimeout(300_000);
    const errors = [];
    page.on('pageerror', (error) => errors.push(error));
    await page.goto(pathToFileURL(path.join(__dirname, 'page.html')).href);
    await page.addStyleTag(bundled('.css'));
    await page.addScriptTag(bundled('.js'));
    const shown = [];
    for (const [position, dashboard] of request.dashboards.entries()) {
      if (errors.length) break;
      const picture = request.pictures[position];
      const show = ([text, paint]) => window.show(JSON.parse(text), paint);
      shown.push(await page.evaluate(show, [JSON.stringify(dashboard), Boolean(picture)]));
      if (picture)
        await sharp(await page.screenshot({ fullPage: true }))
          .png(SMALL)
          .toFile(picture);
    }
    if (errors.length) throw errors[0];
    process.stdout.write(JSON.stringify(shown));
  } finally {
    await browser.close();
  }
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
