// The four kinds of panel that @grafana/ui can draw, given their options as Grafana's panel plugins give them.
import { displayValues } from './frames.js';

const React = require('react');
const { getDisplayValueAlignmentFactors, applyNullInsertThreshold } = require('@grafana/data');
const { BarGauge, BigValue, Table, TimeSeries, VizRepeater, useTheme2 } = require('@grafana/ui');

function Repeated({ panel, frames, width, height, children, ...layout }) {
  const theme = useTheme2();
  return (
    <VizRepeater
      {...{ width, height, ...layout }}
      source={frames}
      renderCounter={0}
      orientation={panel.options.orientation}
      getValues={() => displayValues(panel, frames, theme)}
      getAlignmentFactors={getDisplayValueAlignmentFactors}
      renderValue={(cell) => children(cell, theme)}
    />
  );
}

function Stat(props) {
  const { colorMode, graphMode, justifyMode, textMode, text, wideLayout } = props.panel.options;
  return (
    <Repeated {...props} autoGrid itemSpacing={3}>
      {({ value, width, height, alignmentFactors, count }, theme) => (
        <BigValue
          {...{ colorMode, graphMode, justifyMode, textMode, text, width, height, alignmentFactors, count, theme }}
          value={value.display}
          disableWideLayout={!wideLayout}
        />
      )}
    </Repeated>
  );
}

function Bars(props) {
  const { displayMode, valueMode, namePlacement, showUnfilled, text, minVizHeight, maxVizHeight } = props.panel.options;
  return (
    <Repeated {...props} {...{ minVizHeight, maxVizHeight }} itemSpacing={10}>
      {({ value, width, height, alignmentFactors, orientation }, theme) => (
        <BarGauge
          {...{ displayMode, namePlacement, showUnfilled, text, width, height, alignmentFactors, orientation, theme }}
          value={value.display}
          field={value.field}
          display={value.view?.getFieldDisplayProcessor(value.colIndex)}
          valueDisplayMode={valueMode}
          itemSpacing={10}
        />
      )}
    </Repeated>
  );
}

function NoData({ panel, height }) {
  const { colors, typography } = useTheme2();
  const style = {
    height,
    display: 'grid',
    placeItems: 'center',
    color: colors.text.secondary,
    fontSize: typography.size.lg,
  };
  return <div style={style}>{panel.fieldConfig.defaults.noValue ?? 'No data'}</div>;
}

function Rows(props) {
  const { panel, frames, width, height } = props;
  if (!frames.length) return <NoData {...props} />;
  if (frames.length > 1) throw new Error(`${panel.title}: its queries do not merge into one table`);
  const { cellHeight, sortBy } = panel.options;
  return <Table {...{ width, height, cellHeight }} data={frames[0]} initialSortBy={sortBy} />;
}

function Graph(props) {
  const { panel, frames, width, height, timeRange } = props;
  if (!frames.length) return <NoData {...props} />;
  const range = { refFieldPseudoMin: timeRange.from.valueOf(), refFieldPseudoMax: timeRange.to.valueOf() };
  const gapped = frames.map((frame) => applyNullInsertThreshold({ frame, ...range }));
  gapped.forEach((frame, seriesIndex) => (frame.fields[1].state = { ...frame.fields[1].state, seriesIndex }));
  const { options } = panel;
  return (
    <TimeSeries {...{ width, height, timeRange, options }} frames={gapped} legend={options.legend} timeZone="utc" />
  );
}

export const PANELS = { stat: Stat, bargauge: Bars, table: Rows, timeseries: Graph };
