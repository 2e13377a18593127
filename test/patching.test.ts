import { execa } from "execa";
import { expect, test } from "vitest";
import { sandboxTools } from "../src/toolchain/sandbox-tools.ts";

const PRELUDE = `
from patching import add, around

class Base:
    def greet(self, name): return f"hello {name}"
    @property
    def size(self): return 1

class Backend(Base): pass
`;

async function python(code: string) {
  const program = (await sandboxTools(() => {})).program("python");
  return execa(program, ["-B", "-c", PRELUDE + code], { cwd: "assets/sandbox", reject: false });
}

test("patches wrap methods and properties, and add what is missing", async () => {
  const { stdout } = await python(`
around(Backend, "greet")(lambda original, self, name: original(self, name).upper())
around(Backend, "size")(lambda original, self: original(self) + 1)
add(Backend, "wave")(lambda self: "wave")
print(Backend().greet(name="you"), Backend().size, Backend().wave())`);
  expect(stdout).toBe("HELLO YOU 2 wave");
});

test.each([
  ["around", "wave", "has no wave to patch"],
  ["add", "greet", "already has greet"],
  ["add", "size", "already has size"],
])("%s refuses %s before anything calls it", async (decorator, name, message) => {
  const { exitCode, stderr } = await python(`@${decorator}(Backend, "${name}")\ndef _(*args): pass`);
  expect(exitCode).toBe(1);
  expect(stderr).toContain(`Backend'> ${message}`);
});

test("the server stops before it listens when moto lacks a patched method", async () => {
  const { exitCode, stdout, stderr } = await python(`
import signal
from moto.kms.models import KmsBackend
del KmsBackend.create_alias
signal.alarm(120)  # A server that does start would never end.
import server`);
  expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: "" });
  expect(stderr).toContain("has no create_alias to patch");
});
