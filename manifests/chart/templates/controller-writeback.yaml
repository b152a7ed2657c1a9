{{- with .Values.writeBack.repositories }}
{{- if not $.Values.argocd.url }}
{{- fail "writeBack.repositories needs argocd.url: Argo CD tells which source an object comes from" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: glassgate-write-back
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "glassgate.selector" "controller" | nindent 4 }}
data:
  config.yaml: |
    repositories:
      {{- range $i, $r := . }}
      {{- with keys (omit $r "url" "forge" "apiURL" "secret") }}
      {{- fail (printf "writeBack.repositories[%d] has the unknown key %s: the keys are url, forge, apiURL and secret" $i (first .)) }}
      {{- end }}
      {{- if not (has $r.forge (list "gitea" "github" "gitlab")) }}
      {{- fail (printf "writeBack.repositories[%d].forge must be gitea, github or gitlab" $i) }}
      {{- end }}
      - url: {{ required (printf "writeBack.repositories[%d] needs a url" $i) $r.url | quote }}
        forge: {{ $r.forge }}
        {{- with $r.apiURL }}
        apiURL: {{ quote . }}
        {{- end }}
        credentials: {{ required (printf "writeBack.repositories[%d] needs a secret: the name of a Secret with the key token" $i) $r.secret | print "../credentials/" | quote }}
      {{- end }}
{{- end }}
