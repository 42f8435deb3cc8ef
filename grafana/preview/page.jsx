// Grafana's grid, imitated, around its own panel frames.
import regular from '@fontsource/inter/files/inter-latin-400-normal.woff2';
import medium from '@fontsource/inter/files/inter-latin-500-normal.woff2';
import { displayValues, framesOf } from './frames.js';
import { PANELS } from './panels.jsx';

const React = require('react');
const { flushSync } = require('react-dom');
const { createRoot } = require('react-dom/client');
const { ThemeContext, createTheme, dateTime, formattedValueToString } = require('@grafana/data');
const { GlobalStyles, PanelChrome } = require('@grafana/ui');

const [SCREEN, MARGIN, HEADER, GAP, ROW, COLUMNS] = [1920, 16, 64, 8, 38, 24];
const COLUMN = (SCREEN - 2 * MARGIN + GAP) / COLUMNS;
const theme = createTheme({ colors: { mode: 'dark' } });
const fonts = Object.entries({ 400: regular, 500: medium }).map(
  ([weight, url]) => new FontFace('Inter', `url(${url})`, { weight })
);
const root = createRoot(document.getElementById('root'));

function Cell({ panel, frames, timeRange }) {
  const { x, y, w, h } = panel.gridPos;
  const [width, height] = [w * COLUMN - GAP, h * ROW - GAP];
  const Panel = PANELS[panel.type];
  return (
    <div style={{ position: 'absolute', left: MARGIN + x * COLUMN, top: HEADER + y * ROW, width, height }}>
      {panel.type === 'row' ? (
        <h5 style={{ lineHeight: `${height}px` }}>{panel.title}</h5>
      ) : (
        <PanelChrome
          {...{ width, height }}
          title={panel.title}
          padding={['stat', 'table'].includes(panel.type) ? 'none' : 'md'}
        >
          {(width, height) => <Panel {...{ panel, frames, width, height, timeRange }} />}
        </PanelChrome>
      )}
    </div>
  );
}

function Dashboard({ dashboard, frames }) {
  const { title, panels, start, end, variables, templating } = dashboard;
  const [from, to] = [dateTime(start * 1000), dateTime(end * 1000)];
  const rows = Math.max(...panels.map(({ gridPos }) => gridPos.y + gridPos.h));
  const chosen = templating.list.map(({ name }) => variables[name]).filter(Boolean);
  return (
    <ThemeContext.Provider value={theme}>
      <GlobalStyles />
      <div
        style={{ position: 'relative', height: HEADER + rows * ROW + GAP, background: theme.colors.background.canvas }}
      >
        <div style={{ display: 'flex', justifyContent: 'space-between', padding: `20px ${MARGIN}px` }}>
          <h4>{[title, ...chosen].join(' / ')}</h4>
          <span style={{ color: theme.colors.text.secondary }}>
            Preview of the simulated demo pool, drawn without a Grafana server
          </span>
        </div>
        {panels.map((panel, position) => (
          <Cell key={panel.id} panel={panel} frames={frames[position]} timeRange={{ from, to, raw: { from, to } }} />
        ))}
      </div>
    </ThemeContext.Provider>
  );
}

function readings(panel, frames) {
  return displayValues(panel, frames, theme).map(({ display }) => ({
    name: display.title ?? '',
    text: formattedValueToString(display),
    colour: display.color,
  }));
}

window.show = async (dashboard, paint) => {
  const { panels } = dashboard;
  const frames = await Promise.all(panels.map((panel) => (panel.type === 'row' ? [] : framesOf(panel, theme))));
  if (paint) {
    for (const font of fonts) document.fonts.add(await font.load());
    flushSync(() => root.render(<Dashboard key={Math.random()} {...{ dashboard, frames }} />));
    // A graph measures its legend, and is drawn some frames later.
    const graphs = panels.filter(({ type }, position) => type === 'timeseries' && frames[position].length).length;
    const frame = () => new Promise(requestAnimationFrame);
    for (let left = 3000; document.querySelectorAll('canvas').length < graphs; await frame()) {
      if (!left--) throw new Error(`${dashboard.uid}: a graph was never drawn`);
    }
    for (let left = 10; left; left--) await frame();
  }
  const reduced = panels.map(
    (panel, position) => panel.options?.reduceOptions && [panel.title, readings(panel, frames[position])]
  );
  return Object.fromEntries(reduced.filter(Boolean));
};
