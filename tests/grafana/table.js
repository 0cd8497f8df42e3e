// Prints the text of a table panel's cells, as Grafana's own code transforms and formats them.
// Standard input has {panel, results}: the panel, and Prometheus's result for each of its refIds.
const fs = require("node:fs");
const grafana = require("@grafana/data");
const { lastValueFrom } = require("rxjs");

// Set after the import, which would take a window for a browser.
globalThis.window = {};
globalThis.navigator ??= { languages: ["en-US"] };

// The Grafana application fills these two registries at its start.
grafana.standardTransformersRegistry.setInit(() =>
  [grafana.standardTransformers.mergeTransformer, grafana.standardTransformers.organizeFieldsTransformer].map(
    (each) => ({ id: each.id, name: each.name, transformation: async () => each }),
  ),
);
const isNumber = (field) => field.type === grafana.FieldType.number;
const fieldConfigRegistry = new grafana.FieldConfigOptionsRegistry(() =>
  ["unit", "decimals", "min", "max", "noValue", "color", "thresholds", "mappings"].map((id) => ({
    id,
    name: id,
    path: id,
    process: grafana.identityOverrideProcessor,
    shouldApply: ["decimals", "min", "max"].includes(id) ? isNumber : () => true,
  })),
);

// What the Prometheus data source makes of an instant query with `format: table`.
function toFrame([refId, result], _index, all) {
  const labels = [...new Set(result.flatMap((series) => Object.keys(series.metric)))].sort();
  const field = (name, type, pick) => ({ name, type, values: result.map(pick) });
  return grafana.createDataFrame({
    refId,
    fields: [
      field("Time", "time", () => 0),
      ...labels.map((label) => field(label, "string", (series) => series.metric[label] ?? "")),
      field(all.length > 1 ? `Value #${refId}` : "Value", "number", (series) => Number(series.value[1])),
    ],
  });
}

async function main() {
  const { panel, results } = JSON.parse(fs.readFileSync(0, "utf8"));
  const frames = Object.entries(results).map(toFrame);
  const tables = grafana.applyFieldOverrides({
    data: await lastValueFrom(grafana.transformDataFrame(panel.transformations, frames)),
    fieldConfig: panel.fieldConfig,
    fieldConfigRegistry,
    replaceVariables: (text) => text,
    theme: grafana.createTheme(),
  });
  const rows = (table) =>
    Array.from({ length: table.length }, (_, row) =>
      Object.fromEntries(
        table.fields.map((field) => [
          grafana.getFieldDisplayName(field, table),
          grafana.formattedValueToString(field.display(field.values[row])),
        ]),
      ),
    );
  console.log(JSON.stringify(tables.map(rows)));
}

main();
