import { EKS_VERSIONS } from "../facts/versions.ts";
import { digest } from "../util/values.ts";
import { AwsError, json, type RecordedCall, type Reply } from "./protocol.ts";

export const BOTTLEROCKET_RELEASE = "1.60.0-5a1d0b0c";

export function amazonLinuxRelease(version: string): string {
  return `${version}.1-20261201`;
}

export function imageIdFor(region: string, parameter: string): string {
  return `ami-${digest([region, parameter], 17)}`;
}

/** The image parameters that AWS publishes, with made-up ids. The account's own parameters are moto's. */
export function publicParameters({ action, params, region }: RecordedCall): Reply | undefined {
  const name = String(params.Name);
  if (action !== "GetParameter" || !name.startsWith("/aws/service/")) return undefined;
  const version = /\b1\.\d+\b/.exec(name)?.[0];
  if (version && !EKS_VERSIONS[version]) throw new AwsError("ParameterNotFound", `Parameter ${name} not found.`);
  const values: Record<string, string> = {
    release_version: amazonLinuxRelease(version ?? ""),
    image_version: BOTTLEROCKET_RELEASE,
  };
  const value = values[name.split("/").at(-1) ?? ""] ?? imageIdFor(region, name);
  return json({ Parameter: { Name: name, Type: "String", Value: value, Version: 1 } });
}
