import { rmSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";

const object = (apiVersion, kind, metadata, rest = {}) => ({ apiVersion, kind, metadata, ...rest });

export const configMap = (name, data = {}, namespace = "default") =>
  object("v1", "ConfigMap", { name, namespace }, { data });
export const account = (name, namespace = "default") => object("v1", "ServiceAccount", { name, namespace });
export const namespace = (name, labels = {}) => object("v1", "Namespace", { name, labels });
export const note = (name, spec) => object("example.com/v1", "Note", { name, namespace: "default" }, { spec });

export function claim(name, namespace = "default") {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  return object("v1", "PersistentVolumeClaim", { name, namespace }, { spec });
}

export function crd(kind) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: "v1", served: true, storage: true, schema }];
  const spec = { group: "example.com", scope: "Namespaced", names: { kind, plural }, versions };
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", { name: `${plural}.example.com` }, { spec });
}

/** Writes a local chart of these objects, or of template text, and gives its entry for `charts`. */
export function chartOf(folder, name, objects) {
  rmSync(join(folder.path, "charts", name), { recursive: true, force: true });
  folder.write(`charts/${name}/Chart.yaml`, { apiVersion: "v2", name: "app", version: "1.0.0" });
  const documents = objects.map((each) => (typeof each === "string" ? each : stringify(each)));
  folder.write(`charts/${name}/templates/all.yaml`, `# objects\n${documents.join("\n---\n")}`);
  return { chart: `./charts/${name}`, timeoutSeconds: 60 };
}

/** A plan's objects, each like `delete ConfigMap default/settings`. */
export function objectsIn(plan) {
  return plan.changes.flatMap(({ objects = [] }) => objects.map(({ action, name }) => `${action} ${name}`)).sort();
}
