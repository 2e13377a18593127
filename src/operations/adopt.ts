import { readImage } from "../cloud/catalog.ts";
import { Eks } from "../cloud/eks.ts";
import { readLiveCluster } from "../cloud/live-cluster.ts";
import { type Adoption, adoptionOf } from "../convert/live/adoption.ts";
import { SlipwayError } from "../util/errors.ts";
import { unique } from "../util/values.ts";
import type { Session } from "./context/session.ts";

/** Reads the session's cluster, and gives the config and lock under which `up` takes it over as it is. It changes nothing. */
export async function adopt({ aws, config: { name, region } }: Session): Promise<Adoption> {
  const eks = new Eks(aws, name);
  const cluster = await eks.cluster();
  if (!cluster)
    throw new SlipwayError(`There is no EKS cluster ${name} in ${region}.`, {
      fix: "Check the name, the region and your account.",
    });
  if (cluster.status !== "ACTIVE")
    throw new SlipwayError(`${name} is ${cluster.status?.toLowerCase()}.`, { fix: "Wait until it is active." });
  if (cluster.outpostConfig || cluster.connectorConfig)
    throw new SlipwayError(`${name} runs on Outposts or outside AWS, which Slipway does not manage.`);
  if (cluster.accessConfig?.authenticationMode === "CONFIG_MAP") {
    throw new SlipwayError(`${name} does not have access entries yet, and Slipway needs them.`, {
      fix: `Turn them on, which keeps aws-auth working and restarts nothing:\naws eks update-cluster-config --region ${region} --name ${name} --access-config authenticationMode=API_AND_CONFIG_MAP`,
    });
  }
  const live = await readLiveCluster(aws, eks, cluster);
  const kinds = unique(
    live.nodeGroups
      .filter(({ amiType }) => amiType !== "CUSTOM")
      .map(({ version, amiType }) => `${version} ${amiType}`),
  );
  const imageIds = kinds.map(async (kind) => {
    const [version = "", imageType = ""] = kind.split(" ");
    return [kind, (await readImage(aws, imageType, version))?.id ?? ""];
  });
  return adoptionOf(live, Object.fromEntries(await Promise.all(imageIds)));
}
