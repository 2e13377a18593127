/** A place in the config, like `["nodeGroups", "general", "min"]`. */
export type Path = readonly (string | number)[];

export function formatPath(path: Path): string {
  return path.map((step, index) => (typeof step === "number" ? `[${step}]` : index === 0 ? step : `.${step}`)).join("");
}

/** Whether one written path, like `access[0].principal`, is another or lies inside it. */
export function isUnder(inner: string, outer: string): boolean {
  return inner === outer || inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}[`);
}
