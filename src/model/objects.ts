/** A Kubernetes object, as far as we read every one. */
export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata?: {
    name?: string;
    namespace?: string;
    uid?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string }[];
    managedFields?: { manager?: string; subresource?: string; fieldsV1?: object }[];
  };
}

export function groupOf({ apiVersion = "" }: KubeObject): string {
  return apiVersion.includes("/") ? apiVersion.replace(/\/.*/, "") : "";
}

export function nameOf({ metadata }: KubeObject): string {
  return metadata?.namespace ? `${metadata.namespace}/${metadata.name}` : (metadata?.name ?? "");
}

/** Like `ConfigMap shop/settings`. */
export function titleOf(object: KubeObject): string {
  return `${object.kind} ${nameOf(object)}`;
}

/** The same for every version of an object's API, and different for two groups' kinds of one name. */
export function idOf(object: KubeObject): string {
  return `${[object.kind, groupOf(object)].filter(Boolean).join(".")}/${nameOf(object)}`;
}

export function isKind(object: KubeObject, kind: string, group = ""): boolean {
  return object.kind === kind && groupOf(object) === group;
}

export function isClaim(object: KubeObject): boolean {
  return isKind(object, "PersistentVolumeClaim");
}
