import type { Aws } from "../../cloud/aws.ts";
import { readAddonBuilds, readImage, readInstanceType } from "../../cloud/catalog.ts";
import { readVpc, readZones } from "../../cloud/vpc.ts";
import { formatPath } from "../../config/common.ts";
import type { Lock } from "../../config/lock.ts";
import { SlipwayError } from "../../util/errors.ts";
import { CHARTS } from "../../facts/charts.ts";
import { PROVIDERS } from "../../facts/components.ts";
import { ZONES_WITHOUT_EKS } from "../../facts/regions.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Inputs } from "../../model/inputs.ts";
import { namedSubnets, usesExistingVpc } from "../../model/network.ts";
import { resolveCluster } from "../../model/resolve.ts";
import { zoneMatches } from "../../model/zones.ts";
import { groupBy, unique } from "../../util/values.ts";
import { resolveSelfManaged } from "../platforms/self-managed/pins.ts";

/** Asks AWS for whatever the lock lacks, for each of these Kubernetes minors. It never changes an entry that is there. */
export async function resolveLock(aws: Aws, account: string, inputs: Inputs, minors: string[]): Promise<Lock> {
  const { name, region } = inputs.config;
  const lock: Lock = { ...structuredClone(inputs.lock), cluster: name, account, region };
  const at = (version: string): Cluster =>
    resolveCluster({ ...inputs, lock, versions: { controlPlane: version, nodes: version, addons: version } });
  lock.providers = { ...PROVIDERS, ...lock.providers };

  await Promise.all([
    pinNetwork(aws, at(inputs.config.version), lock),
    pinInstanceTypes(aws, at(inputs.config.version), lock),
  ]);
  for (const cluster of minors.map(at)) {
    lock.controlPlaneZones ??= unique(cluster.network.controlPlaneSubnets.flatMap(({ zone }) => zone?.id ?? []));
    for (const [chart, { version }] of Object.entries(CHARTS))
      if (cluster.charts.some((each) => each.name === chart)) lock.charts[chart] ??= version;
    if (cluster.controlPlane.type === "eks")
      await Promise.all([pinAddons(aws, cluster, lock), pinImages(aws, cluster, lock)]);
    else await resolveSelfManaged(aws, cluster, lock);
  }
  return lock;
}

export function pinsFor(lock: Lock, version: string): Lock["versions"][string] {
  lock.versions[version] ??= { addons: {}, images: {} };
  return lock.versions[version];
}

async function pinNetwork(aws: Aws, { config, network }: Cluster, lock: Lock): Promise<void> {
  if (usesExistingVpc(config.network)) {
    const { vpcId, subnets, privateSubnets, publicSubnets } = config.network;
    const named = namedSubnets(config);
    const sameVpc = lock.vpc && (vpcId === "default" ? lock.vpc.isDefault : (vpcId ?? lock.vpc.id) === lock.vpc.id);
    if (sameVpc && named.every((id) => lock.vpc?.subnets[id])) return;
    const vpc = await readVpc(aws, vpcId, named, !subnets && !privateSubnets && !publicSubnets);
    lock.vpc = vpc.id === lock.vpc?.id ? { ...lock.vpc, subnets: { ...vpc.subnets, ...lock.vpc.subnets } } : vpc;
    return;
  }
  const unpinned = network.zones.filter(({ slot }) => slot >= lock.zones.length);
  if (unpinned.length === 0) return;
  const offered = await readZones(aws);
  for (const { assumed, name, id } of unpinned) {
    const free = offered.filter((zone) => !lock.zones.some((taken) => taken.id === zone.id));
    const preferred = free.find((zone) => !ZONES_WITHOUT_EKS.includes(zone.id)) ?? free[0];
    const zone = assumed ? preferred : free.find((each) => zoneMatches(each, name ?? id ?? ""));
    if (!zone) {
      const all = offered.map((each) => `${each.name} (${each.id})`).join(", ");
      throw new SlipwayError(
        `This account has no ${assumed ? "further zone" : `zone ${name ?? id}`} in ${config.region}.`,
        { key: "network.zones", fix: `It has ${all}.` },
      );
    }
    lock.zones.push(zone);
  }
}

async function pinInstanceTypes(aws: Aws, { nodeGroups, region }: Cluster, lock: Lock): Promise<void> {
  for (const group of nodeGroups) {
    for (const { name } of group.instanceTypes.filter(({ known }) => !known)) {
      const type = await readInstanceType(aws, name);
      if (!type)
        throw new SlipwayError(`There is no instance type ${name} in ${region}.`, {
          key: formatPath([...group.path, "instanceTypes"]),
          fix: "Check its spelling.",
        });
      lock.instanceTypes[name] = type;
    }
  }
}

async function pinAddons(aws: Aws, { addons, controlPlane: { version } }: Cluster, lock: Lock): Promise<void> {
  const pins = pinsFor(lock, version).addons;
  const missing = addons.filter(({ name }) => !pins[name]);
  const offers = await Promise.all(missing.map(({ name }) => readAddonBuilds(aws, name, version)));
  for (const [index, { name, path }] of missing.entries()) {
    const build = offers[index]?.find(({ isDefault }) => isDefault) ?? offers[index]?.[0];
    if (!build)
      throw new SlipwayError(`EKS offers no add-on ${name} for Kubernetes ${version}.`, {
        key: formatPath(path),
        fix: "Check the add-on's name and the cluster's version.",
      });
    pins[name] = build.version;
  }
}

async function pinImages(aws: Aws, { nodeGroups, otherImages, controlPlane }: Cluster, lock: Lock): Promise<void> {
  const wanted = [
    ...nodeGroups.filter(({ image }) => !image),
    ...otherImages.map((other) => ({ ...other, version: controlPlane.version })),
  ];
  const unpinned = wanted.filter(({ version, imageType }) => !lock.versions[version]?.images[imageType]);
  const missing = [...groupBy(unpinned, ({ version, imageType }) => `${version} ${imageType}`).values()].map(
    ([first]) => first,
  );
  const images = await Promise.all(missing.map(({ imageType, version }) => readImage(aws, imageType, version)));
  for (const [index, { imageType, version, path }] of missing.entries()) {
    const image = images[index];
    if (!image)
      throw new SlipwayError(`AWS publishes no ${imageType} image for Kubernetes ${version}.`, {
        key: formatPath(path),
        fix: "Choose another `os` or version.",
      });
    pinsFor(lock, version).images[imageType] = image;
  }
}
