import { CreateServiceLinkedRoleCommand, GetRoleCommand, IAMClient } from "@aws-sdk/client-iam";
import type { Aws } from "../../cloud/aws.ts";
import type { Cluster } from "../../model/cluster.ts";
import { absentOn } from "../../util/errors.ts";

/** Makes the account-wide roles that a controller needs and may not make itself. They belong to no cluster, so `down` leaves them. */
export async function createServiceLinkedRoles(aws: Aws, { serviceLinkedRoles = [] }: Cluster): Promise<void> {
  for (const { name, service } of serviceLinkedRoles) {
    const iam = aws.client(IAMClient);
    const exists = await iam.send(new GetRoleCommand({ RoleName: name })).catch(absentOn("NoSuchEntityException"));
    if (!exists)
      await iam
        .send(new CreateServiceLinkedRoleCommand({ AWSServiceName: service }))
        .catch(absentOn("InvalidInputException", "EntityAlreadyExistsException"));
  }
}
