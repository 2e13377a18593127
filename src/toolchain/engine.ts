import { join } from "node:path";
import which from "which";
import { OPENTOFU_VERSION, TERRAFORM_VERSION } from "../facts/components.ts";
import type { Emit } from "../util/events.ts";
import { installPackages } from "./packages.ts";

const ENGINES = {
  opentofu: { title: "OpenTofu", program: "tofu", version: OPENTOFU_VERSION },
  terraform: { title: "Terraform", program: "terraform", version: TERRAFORM_VERSION },
};

export type EngineName = keyof typeof ENGINES;

export async function managedEngine(name: EngineName, emit: Emit): Promise<string> {
  const { title, program, version } = ENGINES[name];
  return join(await installPackages({ name, title, packages: [`${name}=${version}`] }, emit), "bin", program);
}

/** The user's own engine if there is one on PATH, and otherwise ours. */
export async function findEngine(name: EngineName, path: string | undefined, emit: Emit): Promise<string> {
  return (await which(ENGINES[name].program, { path, nothrow: true })) ?? managedEngine(name, emit);
}
