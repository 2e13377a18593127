import { Ajv, type ErrorObject } from "ajv";
import { didYouMean } from "../../config/suggest.ts";
import { error, type RuleFinding, rule, warning } from "../rule.ts";
import type { Preflight } from "./facts.ts";

export const addonVersion = rule(
  "addon-version",
  "EKS must offer an add-on's version for the cluster's.",
  function* ({ cluster, work, facts: { addonBuilds = {} } }: Preflight) {
    for (const { name, path, version } of work.addons) {
      const builds = addonBuilds[name];
      if (builds && version && !builds.includes(version))
        yield error(
          [...path, "version"],
          `EKS does not offer ${name} ${version} for Kubernetes ${cluster.controlPlane.version}.`,
          `It has ${builds.slice(0, 5).join(", ") || "none"}. Without \`version\`, \`slipway lock --update\` pins the default.`,
        );
    }
  },
);

function mistakesIn(values: object, schema: object): ErrorObject[] {
  // The schemas claim several drafts, and use only what those have in common.
  const ajv = new Ajv({
    strict: false,
    validateSchema: false,
    validateFormats: false,
    allErrors: true,
    verbose: true,
    unicodeRegExp: false,
  });
  const validate = ajv.compile({ ...schema, $schema: undefined });
  return validate(values) ? [] : (validate.errors ?? []);
}

function explained(name: string, { instancePath, params, message, parentSchema }: ErrorObject): RuleFinding {
  const steps = instancePath
    .split("/")
    .slice(1)
    .map((step) => (/^\d+$/.test(step) ? Number(step) : step.replaceAll("~1", "/").replaceAll("~0", "~")));
  const path = ["addons", name, "values", ...steps];
  const where = ["values", ...steps].join(".");
  const known = Object.keys(parentSchema?.properties ?? {});
  const stray = params.additionalProperty;
  if (stray)
    return {
      ...error(
        [...path, stray],
        `${name} has no ${stray} in ${where}.`,
        didYouMean(stray, known, `It has ${known.join(", ")}.`),
      ),
      atKey: true,
    };
  return error(
    path,
    `For ${name}, ${where} ${message}.`,
    params.type === "string" ? "Put it in quotes." : "`aws eks describe-addon-configuration` prints the schema.",
  );
}

export const addonValues = rule(
  "addon-values",
  "An add-on's values must fit the schema that EKS has for that version.",
  function* ({ work, facts: { addonSchemas = {} } }: Preflight) {
    for (const { name, path, values } of work.addons) {
      const schema = addonSchemas[name];
      try {
        for (const mistake of schema ? mistakesIn(values, schema) : []) yield explained(name, mistake);
      } catch (cause) {
        yield warning(
          [...path, "values"],
          `The check of these values was skipped: ${(cause as Error).message}`,
          "EKS checks them when they are applied.",
        );
      }
    }
  },
);
