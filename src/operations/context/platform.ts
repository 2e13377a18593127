import { Eks } from "../../cloud/eks.ts";
import type { Connection } from "../../cloud/kubernetes.ts";
import { eksToken } from "../../cloud/token.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Change } from "../planning/changes.ts";
import { selfManagedPlatform } from "../platforms/self-managed/platform.ts";
import type { Session } from "./session.ts";

export interface LiveControlPlane {
  version: string;
  /** `ACTIVE` when it is well. */
  status: string;
  createdAt?: Date;
  /** Absent until it has an API. */
  connection?: Connection;
}

/** All that differs between running on EKS and on our own control plane. */
export interface Platform {
  /** Gives nothing when the cluster does not exist. */
  describe(): Promise<LiveControlPlane | undefined>;
  /** What `slipway token` needs beyond the cluster's name and region. */
  tokenArguments: string[];
  /** Control-plane machines that are behind their settings, which `settle` will replace. */
  pending(cluster: Cluster): Promise<Change[]>;
  /** Runs after each apply of the aws stack and before any worker is touched. It ends when the API serves `cluster`. */
  settle(cluster: Cluster, force?: boolean): Promise<void>;
}

export function platformFor(session: Session): Platform {
  return session.config.controlPlane.type === "eks" ? eksPlatform(session) : selfManagedPlatform(session);
}

function eksPlatform({ aws, config: { name, region }, target }: Session): Platform {
  return {
    async describe() {
      const live = await new Eks(aws, name).cluster();
      if (!live) return undefined;
      const { version = "", status = "", endpoint, certificateAuthority, createdAt } = live;
      const credential = async (): ReturnType<typeof eksToken> => eksToken(await aws.credentials(), region, name);
      const connection = endpoint
        ? { endpoint, certificateAuthority: certificateAuthority?.data ?? "", proxy: target.proxy, credential }
        : undefined;
      return { version, status, createdAt, connection };
    },
    tokenArguments: [],
    // EKS replaces its own machines, and the provider has waited for that.
    pending: async () => [],
    settle: async () => {},
  };
}
