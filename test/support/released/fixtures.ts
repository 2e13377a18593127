import { readdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";

/** The commit that wrote everything in test/released. */
export const RELEASE = "e3244a3";
export const CLUSTERS = ["eks", "self-managed"];

export function fixture(cluster) {
  const folder = join("test/released", cluster);
  const objects = readdirSync(join(folder, "s3"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => {
      const [Bucket, ...steps] = relative(join(folder, "s3"), join(parentPath, name)).split(sep);
      return { Bucket, Key: steps.join("/"), Body: readFileSync(join(parentPath, name), "utf8") };
    });
  return {
    config: join(folder, "config"),
    lock: join(folder, "slipway.lock"),
    approval: JSON.parse(readFileSync(join(folder, "approval.json"), "utf8")),
    /** What was in S3, by bucket and key. */
    objects,
    object: (ending) => JSON.parse(objects.find(({ Key }) => Key.endsWith(ending)).Body),
  };
}
