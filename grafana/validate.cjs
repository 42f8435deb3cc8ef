// Reads a list of dashboards from stdin, and prints a list of the ways in which they break Grafana's own types.
const fs = require('node:fs');
const path = require('node:path');
const Ajv = require('ajv');
const { createGenerator } = require('ts-json-schema-generator');

const TYPES = path.join(__dirname, 'node_modules/@grafana/schema/dist/types');
const checks = new Map();

function problems(file, type, value, where) {
  const key = `${file} ${type}`;
  if (!checks.has(key)) {
    const schema = createGenerator({ path: path.join(TYPES, file), type, skipTypeCheck: true }).createSchema(type);
    checks.set(key, new Ajv({ strict: false, allErrors: true }).compile(schema));
  }
  const check = checks.get(key);
  return check(value)
    ? []
    : check.errors.map((e) => `${where}${e.instancePath} ${e.message} ${JSON.stringify(e.params)}`);
}

function panelProblems({ type, title, options, fieldConfig }) {
  if (type === 'row') return [];
  const file = `raw/composable/${type}/panelcfg/x/types.gen.d.ts`;
  const { custom } = fieldConfig.defaults;
  const overridden = fieldConfig.overrides.map(({ properties }) => {
    const own = properties.filter(({ id }) => id.startsWith('custom.'));
    return { ...custom, ...Object.fromEntries(own.map(({ id, value }) => [id.replace('custom.', ''), value])) };
  });
  const customs = custom ? [custom, ...overridden] : [];
  return [
    ...problems(file, 'Options', options, `${title}: options`),
    ...customs.flatMap((each) => problems(file, 'FieldConfig', each, `${title}: custom`)),
  ];
}

const found = JSON.parse(fs.readFileSync(0, 'utf8')).flatMap((dashboard) => [
  ...problems('raw/dashboard/x/types.gen.d.ts', 'Dashboard', dashboard, dashboard.uid),
  ...dashboard.panels.flatMap(panelProblems),
]);
process.stdout.write(JSON.stringify(found));
