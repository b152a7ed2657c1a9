apiVersion: v1
kind: ConfigMap
metadata:
  name: glassgate-compat
  namespace: {{ .Release.Namespace | quote }}
data:
  url: {{ .Values.argocd.url | quote }}
  {{- with .Values.argocd.ca }}
  caFile: /etc/glassgate/argocd/ca.crt
  ca.crt: {{ quote . }}
  {{- else }}
  caFile: ""
  {{- end }}
