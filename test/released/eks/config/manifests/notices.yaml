apiVersion: example.com/v1
kind: Notice
metadata: { name: welcome, namespace: shop }
spec:
  text: "Templates such as {{ .Release.Name }} and ${var.name} stay text."
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: notices.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Notice, plural: notices }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
