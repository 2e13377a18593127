import type { Command } from "commander";

export interface Flags {
  file?: string;
  sandbox?: boolean;
  json?: boolean;
  yes?: boolean;
  role?: string;
  proxy?: string;
  takeOver?: string[];
}

export function withConfig(command: Command): Command {
  return command
    .option("-f, --file <file>", "the config (default: slipway.yaml, .yml, .json or slipway.config.ts)")
    .option("--sandbox", "use the local sandbox in place of AWS")
    .option("--json", "print the result as JSON");
}

export function online(command: Command): Command {
  return withConfig(command)
    .option("--role <arn>", "take on this role, in place of the config's assumeRole")
    .option("--proxy <url>", "reach the Kubernetes API through this proxy")
    .option("-y, --yes", "do not ask");
}
