import type { Cluster } from "../../model/cluster.ts";
import type { Role, Statement } from "../../model/iam.ts";
import { identifier } from "../../model/names.ts";
import { type Expression, jsonencode, type Text } from "../../terraform/expression.ts";
import type { Dependency, Resource, Stack } from "../../terraform/stack.ts";
import { nameInArn, parseArn } from "../../util/arn.ts";
import { unique } from "../../util/values.ts";

export interface RoleHandle {
  arn: Text;
  name: Text;
  /** Absent for an existing role. */
  resource?: Resource<"aws_iam_role">;
  /** Whatever uses the role must wait for these, and must be gone before they are. */
  policies: Dependency[];
}

export function policyDocument(statements: Statement[]): Expression {
  return jsonencode({ Version: "2012-10-17", Statement: statements });
}

export function trustService(service: string, actions: string[] = ["sts:AssumeRole"], condition?: object): Statement {
  return { Effect: "Allow", Principal: { Service: `${service}.amazonaws.com` }, Action: actions, Condition: condition };
}

/** Declares a role with its policies, or only refers to it if it exists. */
export function iamRole(
  stack: Stack,
  { config }: Cluster,
  file: string,
  role: Role,
  trust: Statement | Statement[],
): RoleHandle {
  if (role.existingArn) return { arn: role.existingArn, name: role.name, policies: [] };
  const scope = stack.scope(file, role);
  const resource = scope.resource("aws_iam_role", role.key, {
    name: role.name,
    assume_role_policy: policyDocument([trust].flat()),
    permissions_boundary: config.permissionsBoundary,
  });
  const attached = unique(role.policyArns).map((policy_arn) => {
    const owner = parseArn(policy_arn).account;
    const name = identifier(`${role.key}_${nameInArn(policy_arn)}${owner === "aws" ? "" : `_${owner}`}`);
    return scope.resource("aws_iam_role_policy_attachment", name, { role: resource.name, policy_arn });
  });
  const inline =
    role.statements.length > 0
      ? [
          scope.resource("aws_iam_role_policy", role.key, {
            name: "slipway",
            role: resource.name,
            policy: policyDocument(role.statements),
          }),
        ]
      : [];
  return { arn: resource.arn, name: resource.name, resource, policies: [...attached, ...inline] };
}
