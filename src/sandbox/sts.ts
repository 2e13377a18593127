import { accessKeyFor, callerArn, SECRET_KEY } from "./keys.ts";
import { escapeXml, notImplemented, type RecordedCall, type Reply, xml } from "./protocol.ts";

const HOUR = 3_600_000;

/** Anyone may assume any role: the sandbox rehearses access to the cluster, and not IAM's decisions. */
export function sts(call: RecordedCall): Reply {
  const { action, account, principal, params } = call;
  const tag = (name: string, content: string): string => `<${name}>${content}</${name}>`;
  const respond = (...fields: string[]): Reply =>
    xml(tag(`${action}Response`, tag(`${action}Result`, fields.join(""))));
  if (action === "GetCallerIdentity")
    return respond(tag("Arn", escapeXml(callerArn(principal))), tag("UserId", "SANDBOX"), tag("Account", account));
  if (action !== "AssumeRole") throw notImplemented(call);
  const role = String(params.RoleArn);
  const credentials = [
    tag("AccessKeyId", accessKeyFor(role)),
    tag("SecretAccessKey", SECRET_KEY),
    tag("SessionToken", "sandbox"),
    tag("Expiration", new Date(Date.now() + HOUR).toISOString()),
  ];
  return respond(
    tag("Credentials", credentials.join("")),
    tag("AssumedRoleUser", tag("Arn", escapeXml(callerArn(role))) + tag("AssumedRoleId", "SANDBOX")),
  );
}
