import { link, mkdir, readdir, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { OPENTOFU_VERSION, PROVIDERS, SANDBOX_KUBERNETES_VERSION } from "../facts/components.ts";
import type { Emit } from "../util/events.ts";
import { installPackages } from "./packages.ts";

export interface SandboxTools {
  folder: string;
  program(name: string): string;
  /** An engine CLI config that takes our three providers from the cache. */
  engineConfig: string;
}

const PACKAGES = [
  `opentofu=${OPENTOFU_VERSION}`,
  ...Object.entries(PROVIDERS).map(([name, version]) => `terraform-provider-${name}=${version}`),
  `kubernetes-server=${SANDBOX_KUBERNETES_VERSION}`,
  `kubernetes-client=${SANDBOX_KUBERNETES_VERSION}`,
  "etcd=3.4.16",
  "python=3.12",
  "moto=5.1.22",
  "flask=3.1",
  "flask-cors=6.0",
];

export async function sandboxTools(emit: Emit): Promise<SandboxTools> {
  const folder = await installPackages(
    { name: "sandbox", title: "the sandbox's programs", packages: PACKAGES, finish },
    emit,
  );
  return { folder, program: (name) => join(folder, "bin", name), engineConfig: join(folder, "engine.tfrc") };
}

async function finish(folder: string): Promise<void> {
  await mirrorProviders(folder);
  // Only these go on the user's PATH, so that the sandbox's Python does not hide theirs.
  await mkdir(join(folder, "user-bin"));
  for (const name of ["kubectl", "tofu"]) await symlink(join("..", "bin", name), join(folder, "user-bin", name));
}

async function mirrorProviders(folder: string): Promise<void> {
  // The packages file the providers under Terraform's registry, and OpenTofu looks under its own.
  const from = join(folder, "plugins", "registry.terraform.io");
  const programs = (await readdir(from, { recursive: true })).filter((file) =>
    basename(file).startsWith("terraform-provider-"),
  );
  for (const file of programs) {
    const to = join(folder, "plugins", "registry.opentofu.org", file);
    await mkdir(dirname(to), { recursive: true });
    await link(join(from, file), to);
  }
  const registries = ["registry.opentofu.org", "registry.terraform.io"];
  const ours = JSON.stringify(
    registries.flatMap((host) => Object.keys(PROVIDERS).map((name) => `${host}/hashicorp/${name}`)),
  );
  const config = `provider_installation {
  filesystem_mirror {
    path    = ${JSON.stringify(join(folder, "plugins"))}
    include = ${ours}
  }
  direct {
    exclude = ${ours}
  }
}
`;
  await writeFile(join(folder, "engine.tfrc"), config);
}
