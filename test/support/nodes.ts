/** A Node as the API gives it. `cordonedBy` is the field manager that last set `spec.unschedulable`. */
export function node(name, { ready = true, cordonedBy, annotations, labels, taints } = {}) {
  const managedFields = [
    { manager: "slipway", fieldsV1: { "f:metadata": {} } },
    ...(cordonedBy ? [{ manager: cordonedBy, fieldsV1: { "f:spec": { "f:unschedulable": {} } } }] : []),
  ];
  return {
    metadata: { name, annotations, labels, managedFields },
    spec: { providerID: `aws:///us-west-2a/${name}`, unschedulable: cordonedBy && true, taints },
    status: { conditions: [{ type: "Ready", status: ready ? "True" : "False" }] },
  };
}
