import { stringify as toml } from "smol-toml";
import { stringify as yaml } from "yaml";
import { gap } from "../../config/gaps.ts";
import { merge, nonEmpty } from "../../util/values.ts";
import { embedded } from "../addons.ts";
import type { Key } from "../key.ts";
import { RETIRED_SYSTEM, userDataOf } from "../nodes.ts";
import type { ConvertOptions, Entry } from "../surroundings.ts";

type GroupKeys = Entry<"nodeGroups">;

/** Nothing for a family that we lack. */
function osOf(group: Key): GroupKeys["os"] {
  const family = (group.at("amiFamily").text() ?? "AmazonLinux2023").toLowerCase();
  const [, year, full] = /^windowsserver(2019|2022|2025)(?:(full)|core)container$/.exec(family) ?? [];
  if (year) return `windows-${year}${full ? "-full" : ""}` as GroupKeys["os"];
  if (family.startsWith("windows")) return gap("a Windows that EKS still has, like windows-2022");
  if (family.startsWith("bottlerocket")) return family.endsWith("fips") ? "bottlerocket-fips" : "bottlerocket";
  return family === "amazonlinux2023" ? "al2023" : undefined;
}

export function systemOf(group: Key, { version }: ConvertOptions): Partial<GroupKeys> {
  const [os, ami] = [osOf(group), group.at("ami")];
  if (!os) group.at("amiFamily").note("changed", RETIRED_SYSTEM);
  if (!ami.present || /^(auto|auto-ssm|static)$/.test(String(ami.value))) {
    ami.note("not-needed", "The lock file pins the image.");
    const release = group.at("releaseVersion");
    const fits = os && (!version || String(release.value).startsWith(`${version}.`));
    return { os, release: fits ? release.text() : undefined };
  }
  // Files older than the rule that an image names its family are of Amazon Linux 2, which boots in another way.
  if (os && group.at("amiFamily").present) return { os, image: ami.text() };
  return { image: gap(`an Amazon Linux 2023 build of ${ami.text()}, or remove this key`) };
}

export function bootOf(group: Key): Partial<GroupKeys> {
  const dns = group.at("clusterDNS").text();
  const kubelet = { ...group.at("kubeletExtraConfig").take(), ...(dns && { clusterDNS: [dns] }) };
  const os = osOf(group) ?? "al2023";
  if (os.startsWith("bottlerocket")) return { kubelet, userData: bottlerocketSettings(group.at("bottlerocket")) };
  const commands = group.at("preBootstrapCommands").texts();
  const script = commands && `${commands.map((command) => command.trimEnd()).join("\n")}\n`;
  const override = group.at("overrideBootstrapCommand");
  if (!/^kind: *NodeConfig\b/m.test(String(override.value))) return { kubelet, userData: script };
  return { kubelet, userData: userDataOf([nodeConfigOf(override), script]) };
}

/** nodeadm merges it with Slipway's own, but the cluster that it names is the old one. */
function nodeConfigOf(key: Key): string {
  const { spec: { cluster, ...spec } = {} } = embedded(key) as { spec?: Record<string, unknown> };
  if (cluster) key.note("changed", "Its `spec.cluster` is gone, since Slipway tells the nodes about the cluster.");
  return yaml({ apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec }, { version: "1.1" });
}

function bottlerocketSettings(key: Key): string | undefined {
  const enabled = key.at("enableAdminContainer").flag();
  const admin = enabled === undefined ? {} : { "host-containers": { admin: { enabled } } };
  const settings = nonEmpty(merge(key.at("settings").take() ?? {}, admin));
  return settings && `${toml({ settings }).trimEnd()}\n`;
}
