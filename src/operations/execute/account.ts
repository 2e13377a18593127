import { CreateServiceLinkedRoleCommand, GetRoleCommand, IAMClient } from "@aws-sdk/client-iam";
import { absentOn } from "../../util/errors.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Change } from "../planning/changes.ts";
import type { Session } from "../context/session.ts";

/** Makes the account-wide roles that a controller needs and may not make itself. They belong to no cluster, so `down` leaves them. */
export async function prepareAccount(
  { aws }: Session,
  { serviceLinkedRoles }: Cluster,
  changes: Change[],
): Promise<void> {
  for (const { name, service } of changes.length > 0 ? serviceLinkedRoles : []) {
    const iam = aws.client(IAMClient);
    const exists = await iam.send(new GetRoleCommand({ RoleName: name })).catch(absentOn("NoSuchEntityException"));
    if (!exists)
      await iam
        .send(new CreateServiceLinkedRoleCommand({ AWSServiceName: service }))
        .catch(absentOn("InvalidInputException", "EntityAlreadyExistsException"));
  }
}
