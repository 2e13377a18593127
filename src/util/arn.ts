export function parseArn(arn = ""): Record<"partition" | "service" | "region" | "account" | "resource", string> {
  const [, partition = "", service = "", region = "", account = "", ...resource] = arn.split(":");
  return { partition, service, region, account, resource: resource.join(":") };
}

/** The last step of an ARN: a role's or a policy's name. */
export function nameInArn(arn: string): string {
  return arn.replace(/^.*[/:]/, "");
}
