import { type AccessEntry, isAdmin } from "../../model/access.ts";
import type { Cluster } from "../../model/cluster.ts";
import { autoModeOf, autoNodeRole } from "../../model/features/auto-mode.ts";
import { karpenterNodeRole, karpenterOf } from "../../model/features/karpenter.ts";
import type { Role } from "../../model/iam.ts";
import { nameInArn, parseArn } from "../../util/arn.ts";
import { groupBy } from "../../util/values.ts";
import { counted } from "../style.ts";
import { type Content, code, html, joined, type Markup, muted, section, table } from "./markup.ts";

interface ShownGrant {
  principal: string;
  rights: string[];
  admin: boolean;
}

export function accessSection(cluster: Cluster): Markup {
  const callers = callerRows(cluster);
  return section(
    "Access",
    table(["Rights in the cluster", "Account", "Held by"], peopleRows(cluster)),
    callers.length > 0 && table(["Calls AWS", "By", "With"], callers),
  );
}

/** Everyone who can sign in with IAM, admins first. */
export function grantsOf({ access, config }: Cluster): ShownGrant[] {
  const { roles = [], users = [] } = config.awsAuth ?? {};
  const mapped = [...roles, ...users].map(({ arn, groups }) => ({
    principal: arn,
    rights: [...groups.map((group) => `group ${group}`), "through aws-auth"],
    admin: groups.includes("system:masters"),
  }));
  return [...access.map(grantOf), ...mapped].sort((a, b) => Number(b.admin) - Number(a.admin));
}

/** Those of one account with the same rights share a row. */
function peopleRows(cluster: Cluster): Content[][] {
  const { oidc } = cluster.controlPlane;
  const alike = groupBy(grantsOf(cluster), ({ principal, rights }) => [parseArn(principal).account, ...rights].join());
  const rows = [...alike.values()].map((same) => {
    const rights = joined(same[0].rights, html`<br>`);
    return [
      same[0].admin ? html`<b>${rights}</b>` : rights,
      html`<span class="whole">${code(parseArn(same[0].principal).account)}</span>`,
      html`<div class="names">${same.map(({ principal }) => code(parseArn(principal).resource))}</div>`,
    ];
  });
  return oidc ? [...rows, ["as your RBAC says", "OIDC", code(oidc.issuerUrl)]] : rows;
}

function callerRows({ identities = [], nodeGroups, config }: Cluster): Content[][] {
  const row = (who: Content, how: string, role: Role): Content[] => [
    who,
    html`<span class="whole">${how}</span>`,
    permissionsOf(role),
  ];
  const nodes = (whose: string, role: Role): Content[] => row(`Nodes of ${whose}`, "Instance role", role);
  return [
    ...identities.map(({ namespace, serviceAccount, method, role }) =>
      row(code(`${namespace}/${serviceAccount}`), method === "irsa" ? "IRSA" : "Pod Identity", role),
    ),
    ...[...groupBy(nodeGroups, ({ role }) => role.name).values()].map((groups) =>
      nodes(groups.length > 3 ? `${groups.length} groups` : groups.map(({ key }) => key).join(", "), groups[0].role),
    ),
    ...(autoModeOf(config) ? [nodes("Auto Mode", autoNodeRole(config))] : []),
    ...(karpenterOf(config) ? [nodes("Karpenter", karpenterNodeRole(config))] : []),
  ];
}

function grantOf(entry: AccessEntry): ShownGrant {
  const { principal, type, policies, groups } = entry;
  const rights = [
    ...(type === "STANDARD" ? [] : ["joins as a node"]),
    ...policies.map(({ name, namespaces }) => (namespaces ? `${name} in ${namespaces.join(", ")}` : name)),
    ...groups.map((group) => `group ${group}`),
  ];
  return { principal, rights: rights.length > 0 ? rights : ["sign-in alone"], admin: isAdmin(entry) };
}

function permissionsOf({ existingArn, policyArns, statements }: Role): Content {
  if (existingArn) return [muted("the existing role "), code(existingArn)];
  const inline = statements.length > 0 && counted(statements.length, "inline statement");
  return policyArns.length > 0 || inline ? joined([...policyArns.map(nameInArn), inline], ", ") : muted("no policy");
}
