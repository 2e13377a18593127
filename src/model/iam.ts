import type { Config } from "../config/schema.ts";
import { partitionOf } from "../facts/regions.ts";
import { nameInArn } from "../util/arn.ts";
import { iamName, identifier, type Named } from "./names.ts";

export type Statement = Record<string, unknown>;

/** An IAM role that is either ours or, when it has `existingArn`, only referred to. */
export interface Role extends Named {
  key: string;
  name: string;
  existingArn?: string;
  policyArns: string[];
  statements: Statement[];
}

export function managedPolicy({ region }: Pick<Config, "region">, name: string): string {
  return `arn:${partitionOf(region)}:iam::aws:policy/${name}`;
}

export function roleFor(config: Config, purpose: string, { name, ...role }: Named & Partial<Role>): Role {
  const own = role.existingArn ? nameInArn(role.existingArn) : (name ?? iamName(config, purpose));
  return { key: identifier(purpose), name: own, policyArns: [], statements: [], ...role };
}

export function allow(actions: string[], resources: unknown = "*", condition?: Record<string, unknown>): Statement {
  return { Effect: "Allow", Action: actions, Resource: resources, Condition: condition };
}

/** `actions("ec2", "A B")` gives `ec2:A` and `ec2:B`. */
export function actions(service: string, names: string): string[] {
  return names
    .trim()
    .split(/\s+/)
    .map((name) => `${service}:${name}`);
}
