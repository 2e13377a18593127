// Runs ruff or mypy on the sandbox's Python: `python.ts <ruff|mypy> [arguments]`. Their settings are in pyproject.toml.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { installPackages } from "../src/toolchain/packages.ts";
import { sandboxTools } from "../src/toolchain/sandbox-tools.ts";
import type { Emit } from "../src/util/events.ts";

const PACKAGES = ["ruff=0.16.9", "mypy=2.3.0"];

const [program, ...args] = process.argv.slice(2);
if (program !== "ruff" && program !== "mypy") throw new Error("Name ruff or mypy.");

const say: Emit = (event) => event.type === "start" && console.error(event.message);
const folder = await installPackages({ name: "python-checks", title: "ruff and mypy", packages: PACKAGES }, say);
// moto's types are in the moto that the sandbox runs.
if (program === "mypy") args.push("--python-executable", (await sandboxTools(say)).program("python"));

const { status, error } = spawnSync(join(folder, "bin", program), args, { stdio: "inherit" });
if (error) throw error;
process.exitCode = status ?? 1;
