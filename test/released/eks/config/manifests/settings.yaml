apiVersion: v1
kind: Namespace
metadata: { name: tools }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings, namespace: tools }
data: { colour: blue }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: no-namespace }
data: { colour: green }
