{{- with .Values.writeBack.repositories }}
{{- $hasFlux := or ($.Values.flux).enabled ($.Capabilities.APIVersions.Has "kustomize.toolkit.fluxcd.io/v1") }}
{{- if not (or $.Values.argocd.url $hasFlux) }}
{{- fail "writeBack.repositories needs argocd.url or flux.enabled: the engine tells which source an object comes from" }}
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
      {{- if not (has $r.forge (list "gitea" "github" "gitlab" "git")) }}
      {{- fail (printf "writeBack.repositories[%d].forge must be gitea, github, gitlab or git" $i) }}
      {{- end }}
      {{- $_ := required (printf "writeBack.repositories[%d] needs a url" $i) $r.url }}
      {{- $secret := required (printf "writeBack.repositories[%d] needs a secret: the name of a Secret with the key token" $i) $r.secret }}
      - {{ set (omit $r "secret") "credentials" (print "../credentials/" $secret) | toJson }}
      {{- end }}
    {{- with $.Values.writeBack.chartRepositories }}
    chartRepositories:
      {{- range . }}
      {{- $entry := omit . "secret" }}
      {{- with .secret }}{{ $_ := set $entry "credentials" (print "../credentials/" .) }}{{ end }}
      - {{ toJson $entry }}
      {{- end }}
    {{- end }}
{{- end }}
