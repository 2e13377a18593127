import type { Cluster } from "../../model/cluster.ts";
import type { Rule } from "../rule.ts";
import { adminsOnly, onlyOnEks } from "./self-managed/keys.ts";
import {
  apiServerFlag,
  bootstrapSize,
  etcdMembers,
  memberMachine,
  ownName,
  ownVersion,
} from "./self-managed/machines.ts";
import { addressPlan, nodePorts, ownTopology } from "./self-managed/network.ts";

export const SELF_MANAGED_RULES: Rule<Cluster>[] = [
  onlyOnEks,
  adminsOnly,
  ownName,
  ownVersion,
  etcdMembers,
  memberMachine,
  apiServerFlag,
  bootstrapSize,
  addressPlan,
  ownTopology,
  nodePorts,
];
