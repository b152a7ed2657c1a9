apiVersion: v1
kind: ConfigMap
metadata:
  name: glassgate-compat
  namespace: {{ .Release.Namespace | quote }}
data:
  url: {{ .Values.argocd.url | quote }}
  serverName: {{ .Values.argocd.serverName | default "" | quote }}
  {{- with .Values.argocd.ca }}
  caFile: /etc/glassgate/argocd/ca.crt
  ca.crt: {{ quote . }}
  {{- else }}
  caFile: ""
  {{- end }}
