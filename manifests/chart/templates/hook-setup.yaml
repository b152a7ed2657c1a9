{{- if .Values.hooks.enabled }}
{{- $hooks := deepCopy .Values.hooks }}
{{- if eq $hooks.namespace .Release.Namespace }}
{{- fail "hooks.namespace must not be glassgate's own: whoever can deploy a hook could take the controller's tokens" }}
{{- end }}
{{- $_ := set $hooks.argocd "url" (coalesce $hooks.argocd.url .Values.argocd.url "https://argocd-server.argocd.svc") }}
{{- $_ := set $hooks.argocd "serverName" (default .Values.argocd.serverName $hooks.argocd.serverName) }}
{{- if and .Values.argocd.caConfigMap (not $hooks.argocd.ca) (not .Values.hooks.argocd.url) }}
{{- fail "hooks cannot mount argocd.caConfigMap from their namespace: give the same certificate as hooks.argocd.ca, with --set-file" }}
{{- end }}
{{- if $hooks.createNamespace }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $hooks.namespace }}
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
{{- end }}
{{ include "glassgate.hookSetup" (dict "Namespace" $hooks.namespace "Values" $hooks) }}
{{- end }}
