import type { QuotaName } from "../../facts/quotas.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Work } from "./work.ts";

export interface SubnetFacts {
  free: number;
  /** Where its default IPv4 route leads. `other` is a NAT or transit gateway, or an appliance. */
  route?: "internet" | "other" | "blackhole";
  assignsPublicIp: boolean;
  assignsIpv6: boolean;
  tags: Record<string, string>;
}

export interface VpcFacts {
  dnsSupport: boolean;
  dnsHostnames: boolean;
  /** Absent when the VPC has no option set. */
  dhcp?: { domainName?: string; nameServers: string[] };
  subnets: Record<string, SubnetFacts>;
  /** The service names of the endpoints that are not this cluster's. */
  endpoints: string[];
}

export interface KeyFacts {
  state: string;
  symmetric: boolean;
  /** Its policy and its grantees, as text. Absent for AWS's own keys, which need neither. */
  admits?: string;
}

/** What AWS says of the things that a plan relies on. What was not asked is absent, and what does not exist is `null`. */
export interface AccountFacts {
  caller: string;
  /** When credentials that nothing can renew run out. */
  minutesLeft?: number;
  vpc?: VpcFacts;
  /** By instance type, the zones that offer it. */
  offerings?: Record<string, string[]>;
  quotas?: Partial<Record<QuotaName, { limit: number; used: number }>>;
  addonBuilds?: Record<string, string[]>;
  addonSchemas?: Record<string, object>;
  /** These three are by ARN, and the account's default key for volumes is `default`. */
  roles?: Record<string, { arn: string; trust: string } | null>;
  policies?: Record<string, true | null>;
  keys?: Record<string, KeyFacts | null>;
  /** By id, the VPC that each is in. */
  securityGroups?: Record<string, string | null>;
  keyPairs?: Record<string, true | null>;
  images?: Record<string, { arch: string; gib: number } | null>;
  skipped?: { what: string; reason: string }[];
}

export interface Preflight {
  cluster: Cluster;
  work: Work;
  facts: AccountFacts;
}
