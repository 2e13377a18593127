import { awsStack } from "../../src/stacks/aws/index.ts";
import { mapValues } from "../../src/util/values.ts";
import { evaluate } from "./evaluate.ts";
import { allows } from "./iam.ts";

export const ADDRESSES = { a: "10.0.0.11", b: "10.0.0.12", c: "10.0.0.13" };
export const BALANCER = "api.lab.internal";
export const BUCKET = "cluster-bucket";
/** What a sandbox holds after `down`: the admin that it made up, and the state's bucket. */
export const NOT_THE_CLUSTERS = new Set(["iam role platform", "s3 bucket slipway-state-111122223333-us-west-2"]);
export const volumeId = (kind, member) => `vol-0${kind}0${member}`;
export const volumeArn = (id) => `arn:aws:ec2:us-west-2:111122223333:volume/${id}`;
export const roleArn = (key) => `arn:aws:iam::111122223333:role/${key}`;

function attribute(type, name, key) {
  const volume = volumeId(...name.split("_").slice(1));
  return {
    "aws_network_interface.private_ip": ADDRESSES[name.at(-1)],
    "aws_lb.dns_name": name === "internal" ? BALANCER : "public.lab.internal",
    "aws_ebs_volume.id": volume,
    "aws_ebs_volume.arn": volumeArn(volume),
    "aws_s3_bucket.bucket": BUCKET,
    "aws_s3_bucket.arn": `arn:aws:s3:::${BUCKET}`,
    "aws_iam_role.arn": roleArn(name),
  }[`${type}.${key}`];
}

/** What a self-managed cluster's machines get from its aws stack: user data by member or group, policies and add-ons. */
export async function rendered(cluster) {
  const stack = awsStack(cluster);
  const argument = (address, key) => stack.resources.get(address).args[key];
  const templates = [
    ...cluster.controlPlane.members.map(({ key }) => [key, `control_plane_${key}`]),
    ...cluster.nodeGroups.map(({ key, id }) => [key, id]),
  ];
  const { policies, ...rest } = await evaluate(
    stack,
    {
      userData: mapValues(Object.fromEntries(templates), (id) => argument(`aws_launch_template.${id}`, "user_data")),
      addons: argument("aws_s3_object.addons", "content"),
      instanceTags: argument("aws_launch_template.control_plane_a", "tag_specifications")[0].tags,
      policies: {
        "control-plane": argument("aws_iam_role_policy.control-plane", "policy"),
        nodes: argument("aws_iam_role_policy.nodes", "policy"),
        bucket: argument("aws_s3_bucket_policy.cluster", "policy"),
      },
    },
    attribute,
  );
  return { ...rest, policies: mapValues(policies, (policy) => JSON.parse(policy)) };
}

/** Whether a role's own policy and the bucket's together let it do something to an object. */
export function mayUseObject(policies, role, action, key, context = {}) {
  return allows({
    principal: roleArn(role),
    action,
    resource: `arn:aws:s3:::${BUCKET}/${key}`,
    context: { "aws:PrincipalArn": roleArn(role), "aws:SecureTransport": "true", ...context },
    policy: policies[role],
    trust: policies.bucket,
  });
}
