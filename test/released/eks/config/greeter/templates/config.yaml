apiVersion: v1
kind: ConfigMap
metadata:
  name: greeter
data:
  greeting: {{ .Values.greeting | quote }}
