// From Prometheus's results to data frames. The data source is imitated; transformations and overrides are Grafana's.
// Grafana's packages are loaded with `require`, since their ESM builds crash when bundled.
const data = require('@grafana/data');
const { lastValueFrom } = require('rxjs');

const transformers = Object.values(data.standardTransformers);
data.standardTransformersRegistry.setInit(() =>
  [...new Set(transformers)].map((each) => ({ id: each.id, name: each.name, transformation: async () => each }))
);

const STANDARD = [
  'unit',
  'min',
  'max',
  'decimals',
  'displayName',
  'color',
  'noValue',
  'thresholds',
  'mappings',
  'links',
];
const number = (text) => Number(text.replace('Inf', 'Infinity'));

function seriesFrames({ refId, result, legendFormat }, step) {
  return result.map(({ metric, value, values }) => {
    const name = legendFormat.replace(/{{(\w+)}}/g, (_, label) => metric[label] ?? '');
    const points = values ?? [value];
    const fields = [
      { name: 'Time', type: 'time', config: { interval: step }, values: points.map(([time]) => time * 1000) },
      {
        name: 'Value',
        type: 'number',
        labels: metric,
        config: { displayNameFromDS: name },
        values: points.map(([, text]) => number(text)),
      },
    ];
    return data.createDataFrame({ refId, fields });
  });
}

function tableFrames({ refId, result }, several) {
  const labels = [...new Set(result.flatMap(({ metric }) => Object.keys(metric)))].sort();
  const fields = [
    { name: 'Time', type: 'time', values: result.map(({ value }) => value[0] * 1000) },
    ...labels.map((name) => ({ name, type: 'string', values: result.map(({ metric }) => metric[name] ?? '') })),
    {
      name: several ? `Value #${refId}` : 'Value',
      type: 'number',
      values: result.map(({ value }) => number(value[1])),
    },
  ];
  return [data.createDataFrame({ refId, fields })];
}

// Grafana's own list of field options lives in its server's bundle.
function fieldOptions({ defaults, overrides }) {
  const overridden = overrides.flatMap(({ properties }) => properties.map(({ id }) => id));
  const custom = Object.keys(defaults.custom ?? {}).map((key) => `custom.${key}`);
  const ids = new Set([...STANDARD, ...custom, ...overridden.filter((id) => id.startsWith('custom.'))]);
  for (const id of overridden) if (!ids.has(id)) throw new Error(`unknown field option ${id}`);
  return new data.FieldConfigOptionsRegistry(() =>
    [...ids].map((id) => ({
      id,
      name: id,
      path: id.replace('custom.', ''),
      isCustom: id.startsWith('custom.'),
      process: id === 'displayName' ? data.displayNameOverrideProcessor : data.identityOverrideProcessor,
      shouldApply: (field) =>
        ['thresholds', 'min', 'max', 'decimals'].includes(id) ? field.type === 'number' : field.type !== 'time',
    }))
  );
}

export async function framesOf(panel, theme) {
  const { targets, transformations = [], fieldConfig } = panel;
  // Grafana would skip an unknown one silently.
  for (const { id } of transformations) data.standardTransformersRegistry.get(id);
  const raw = targets.flatMap((target) =>
    target.format === 'table' ? tableFrames(target, targets.length > 1) : seriesFrames(target, 60_000)
  );
  return data.applyFieldOverrides({
    data: raw.some((frame) => frame.length) ? await lastValueFrom(data.transformDataFrame(transformations, raw)) : [],
    fieldConfig,
    fieldConfigRegistry: fieldOptions(fieldConfig),
    replaceVariables: (text) => text,
    theme,
    timeZone: 'utc',
  });
}

export function displayValues({ fieldConfig, options }, frames, theme) {
  const { reduceOptions } = options;
  return data.getFieldDisplayValues({
    fieldConfig,
    reduceOptions,
    data: frames,
    theme,
    replaceVariables: (text) => text,
  });
}
