import type { Kubernetes } from "../../cloud/kubernetes.ts";
import { SlipwayError } from "../../util/errors.ts";
import type { LiveControlPlane } from "../planning/observed.ts";
import type { Session } from "./session.ts";

/** Gives the API if there is one and it answers. Where it is needed and does not, that is said before anything starts. */
export async function reachApi(
  session: Session,
  live: LiveControlPlane | undefined,
  withoutApi = false,
): Promise<Kubernetes | undefined> {
  const kubernetes = live?.connection && (await session.kubernetes());
  const reason = await kubernetes?.unreachable();
  if (!reason) return kubernetes;
  if (withoutApi) return undefined;
  throw new SlipwayError(`The Kubernetes API cannot be reached from here: ${reason}`, {
    key: "controlPlane.publicAccess",
    fix: "Run from inside the VPC or from an address in publicAccess, or pass --proxy URL. `--only aws` does all that needs no API.",
  });
}

export async function reachableApi(session: Session): Promise<Kubernetes | undefined> {
  const kubernetes = await session.kubernetes();
  return (await kubernetes?.unreachable()) ? undefined : kubernetes;
}
