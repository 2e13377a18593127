import { DescribeLaunchTemplatesCommand, EC2Client } from "@aws-sdk/client-ec2";
import type { Aws } from "../cloud/aws.ts";
import type { Engine } from "../engine/engine.ts";
import { absentOn } from "../util/errors.ts";

/**
 * An engine that was killed while it made a deleted launch template again left the old id in the state, and would now
 * run into the new template's name. Once out of the state, the address is searched for like any other orphan.
 */
export async function forgetRemadeTemplates(aws: Aws, engine: Engine): Promise<void> {
  const { resources } = await engine.state();
  const templates = [...resources.values()].filter(({ address }) => address.startsWith("aws_launch_template."));
  for (const { address, attributes } of templates) {
    const answer = await aws
      .client(EC2Client)
      .send(new DescribeLaunchTemplatesCommand({ LaunchTemplateNames: [String(attributes.name)] }))
      .catch(absentOn("InvalidLaunchTemplateName.NotFoundException"));
    const id = answer?.LaunchTemplates?.[0]?.LaunchTemplateId;
    if (id && id !== attributes.id) await engine.run(["state", "rm", address]);
  }
}
