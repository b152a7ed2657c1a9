# Keep this ConfigMap even while it is empty. When a retry begins by deleting an
# old hook, Argo CD counts that hook's failure again and runs nothing.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "glassgate-hook.name" . }}
  namespace: {{ quote .Values.namespace }}
  labels:
    glassgate.dev/hook: config
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/sync-wave: "-1001"
    argocd.argoproj.io/hook-delete-policy: HookSucceeded
data:
  config.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
---
{{ include "glassgate-hook.hook" (dict "root" . "command" "presync" "phase" "PreSync") }}
{{- if .Values.postSync }}
---
{{ include "glassgate-hook.hook" (dict "root" . "command" "postsync" "phase" "PostSync") }}
{{- end }}
