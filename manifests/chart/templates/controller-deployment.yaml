{{- $secrets := list }}
{{- range .Values.writeBack.repositories }}{{ $secrets = append $secrets .secret }}{{ end }}
{{- if $secrets }}
{{- range .Values.writeBack.chartRepositories }}{{ $secrets = append $secrets .secret }}{{ end }}
{{- end }}
{{- $secrets = $secrets | compact | uniq }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: glassgate-controller
  namespace: {{ .Release.Namespace }}
  labels: {{- include "glassgate.selector" "controller" | nindent 4 }}
spec:
  replicas: {{ .Values.controller.replicas }}
  selector:
    matchLabels: {{- include "glassgate.selector" "controller" | nindent 6 }}
  template:
    metadata:
      {{- $checksums := dict "checksum/write-back" (toJson .Values.writeBack | sha256sum) "checksum/sensitive-fields" (toJson .Values.sensitiveFields | sha256sum) }}
      {{- include "glassgate.podMetadata" (list . "controller" $checksums) | nindent 6 }}
    spec:
      {{- include "glassgate.pod" (list . "controller") | nindent 6 }}
      containers:
        - name: controller
          {{- include "glassgate.container" (list . "controller") | nindent 10 }}
          command: [glassgate, controller]
          args:
            - --health-listen=:8081
            - --metrics-listen=:8080
            - --namespace={{ .Release.Namespace }}
            - --deadline={{ .Values.debts.deadline }}
            - --max-deferral={{ .Values.debts.maxDeferral }}
            - --retention={{ .Values.debts.retention }}
            - --settings=/etc/glassgate/settings/settings.yaml
            {{- with .Values.argocd }}
            {{- if .url }}
            - {{ print "--argocd-url=" .url | quote }}
            - {{ print "--argocd-cluster=" .cluster | quote }}
            - --argocd-token-file=/etc/glassgate/argocd-token/token
            {{- if .caConfigMap }}
            - --argocd-ca-file=/etc/glassgate/argocd-ca/ca.crt
            {{- end }}
            {{- with .serverName }}
            - {{ print "--argocd-server-name=" . | quote }}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- if $secrets }}
            - --write-back-config=/etc/glassgate/write-back/config.yaml
            {{- end }}
            {{- if .Values.notifications.urlSecret }}
            - --notify-url-file=/etc/glassgate/notifications/url
            - --notify-format={{ .Values.notifications.format }}
            {{- end }}
          ports:
            - {name: health, containerPort: 8081}
            - {name: metrics, containerPort: 8080}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: settings, mountPath: /etc/glassgate/settings, readOnly: true}
            {{- if .Values.argocd.url }}
            - {name: argocd-token, mountPath: /etc/glassgate/argocd-token, readOnly: true}
            {{- if .Values.argocd.caConfigMap }}
            - {name: argocd-ca, mountPath: /etc/glassgate/argocd-ca, readOnly: true}
            {{- end }}
            {{- end }}
            {{- if $secrets }}
            - {name: write-back, mountPath: /etc/glassgate/write-back, readOnly: true}
            {{- end }}
            {{- range $i, $secret := $secrets }}
            - {name: credentials-{{ $i }}, mountPath: /etc/glassgate/credentials/{{ $secret }}, readOnly: true}
            {{- end }}
            {{- if .Values.notifications.urlSecret }}
            - {name: notifications, mountPath: /etc/glassgate/notifications, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: settings, configMap: {name: glassgate-webhook}}
        {{- with .Values.argocd }}
        {{- if .url }}
        - name: argocd-token
          secret:
            secretName: {{ required "argocd.url needs argocd.tokenSecret: a Secret with an API token under the key token" .tokenSecret | quote }}
        {{- with .caConfigMap }}
        - name: argocd-ca
          configMap: {name: {{ quote . }}}
        {{- end }}
        {{- end }}
        {{- end }}
        {{- if $secrets }}
        - name: write-back
          configMap: {name: glassgate-write-back}
        {{- end }}
        {{- range $i, $secret := $secrets }}
        - name: credentials-{{ $i }}
          secret: {secretName: {{ quote $secret }}}
        {{- end }}
        {{- with .Values.notifications.urlSecret }}
        - name: notifications
          secret: {secretName: {{ quote . }}}
        {{- end }}
