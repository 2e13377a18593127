export interface Support {
  standardUntil: string;
  extendedUntil: string;
}

/** From EKS and endoflife.date, as of 2027-01-02. */
export const EKS_VERSIONS: Record<string, Support> = {
  "1.31": { standardUntil: "2025-11-26", extendedUntil: "2026-11-26" },
  "1.32": { standardUntil: "2026-03-23", extendedUntil: "2027-03-23" },
  "1.33": { standardUntil: "2026-07-29", extendedUntil: "2027-07-29" },
  "1.34": { standardUntil: "2026-12-02", extendedUntil: "2027-12-02" },
  "1.35": { standardUntil: "2027-03-27", extendedUntil: "2028-03-27" },
  "1.36": { standardUntil: "2027-08-02", extendedUntil: "2028-08-02" },
  "1.37": { standardUntil: "2027-12-01", extendedUntil: "2028-12-01" },
};

export const DEFAULT_VERSION = "1.36";

/** How many minors a kubelet may be behind the control plane. */
export const MAX_SKEW = 3;

export function minorOf(version: string): number {
  return Number(version.split(".")[1]);
}

/** The minors that lead from one version to another, both included. */
export function minorsBetween(from: string, to: string): string[] {
  return Array.from(
    { length: Math.max(0, minorOf(to) - minorOf(from)) + 1 },
    (_, index) => `1.${Math.min(minorOf(from), minorOf(to)) + index}`,
  );
}
