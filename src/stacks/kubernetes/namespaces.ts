import type { Cluster } from "../../model/cluster.ts";
import { roleArnOutput } from "../../model/features/controller.ts";
import { identifier } from "../../model/names.ts";
import type { Dependency, Stack } from "../../terraform/stack.ts";
import { awsOutput } from "./aws-outputs.ts";
import { marked } from "./marks.ts";

export const IMPLIED_OUTPUT = "implied_namespaces";
const SET_BY_OTHERS = ["image_pull_secret", "secret", "automount_service_account_token"];

export function namespaces(stack: Stack, cluster: Cluster): Map<string, Dependency> {
  const implied = cluster.namespaces.filter((each) => each.implied).map(({ name }) => name);
  if (implied.length > 0)
    stack.output(IMPLIED_OUTPUT, "Namespaces that are made if missing, and never edited or deleted.", implied);
  return new Map(
    cluster.namespaces.map(({ name, labels, annotations, implied, ...subject }) => [
      name,
      stack.scope("namespaces", subject).resource("kubernetes_namespace_v1", identifier(name), {
        metadata: marked(cluster, { name, labels, annotations }),
        lifecycle: implied ? { ignore_changes: "all" } : undefined,
      }),
    ]),
  );
}

export function serviceAccounts(stack: Stack, cluster: Cluster, spaces: Map<string, Dependency>): Dependency[] {
  return (cluster.serviceAccounts ?? []).map(({ identity, labels, annotations }) => {
    const { namespace, serviceAccount: name } = identity;
    const role = identity.method === "irsa" && { "eks.amazonaws.com/role-arn": awsOutput(roleArnOutput(identity)) };
    // Kubernetes makes `default` itself, so that one is taken over and not created.
    const type = name === "default" ? "kubernetes_default_service_account_v1" : "kubernetes_service_account_v1";
    const override = cluster.config.overrides[`${type}.${identity.role.key}`] ?? {};
    return stack.scope("namespaces", identity).resource(type, identity.role.key, {
      metadata: marked(cluster, { name, namespace, labels, annotations: { ...annotations, ...role } }),
      lifecycle: { ignore_changes: SET_BY_OTHERS.filter((argument) => !(argument in override)) },
      depends_on: [spaces.get(namespace)],
    });
  });
}
