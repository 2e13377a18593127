import { isEks } from "../../config/schema.ts";
import type { Platform } from "../context/platform.ts";
import type { Session } from "../context/session.ts";
import { eksPlatform } from "./eks/platform.ts";
import { selfManagedPlatform } from "./self-managed/platform.ts";
export function platformFor(session: Session): Platform {
  return isEks(session.config) ? eksPlatform(session) : selfManagedPlatform(session);
}
