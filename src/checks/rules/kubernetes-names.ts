const LABEL = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;
const VALUE = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;

/** The form of a namespace's name. */
export function isDnsLabel(name: string): boolean {
  return name.length <= 63 && LABEL.test(name);
}

/** The form of most other objects' names. */
export function isDnsName(name: string): boolean {
  return name.length <= 253 && name.split(".").every((part) => LABEL.test(part));
}

/** The form of the key of a label, an annotation or a taint. */
export function isQualifiedName(key: string): boolean {
  const slash = key.indexOf("/");
  return (slash < 0 || isDnsName(key.slice(0, slash))) && VALUE.test(key.slice(slash + 1));
}

export function isLabelValue(value: string): boolean {
  return value === "" || VALUE.test(value);
}

export function nameFix(name: string, limit: number): string {
  const meant = name
    .replace(/([a-z])([A-Z])/g, "$1-$2")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
  return `Use up to ${limit} lower-case letters, digits and hyphens${meant && meant.length <= limit ? `, like ${meant}` : ""}.`;
}
