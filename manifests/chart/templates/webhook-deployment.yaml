{{- $webhook := .Values.webhook }}
{{- if and $webhook.hostNetwork (eq (int $webhook.port) 10250) }}
{{- fail "webhook.hostNetwork needs another webhook.port: the kubelet has 10250" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: glassgate-webhook
  namespace: {{ .Release.Namespace }}
  labels: {{- include "glassgate.selector" "webhook" | nindent 4 }}
spec:
  replicas: {{ $webhook.replicas }}
  selector:
    matchLabels: {{- include "glassgate.selector" "webhook" | nindent 6 }}
  strategy:
    {{- include "glassgate.rollingUpdate" $webhook | nindent 4 }}
  template:
    metadata:
      {{- include "glassgate.podMetadata" (list . "webhook" (dict "checksum/values" (include "glassgate.settings" . | sha256sum))) | nindent 6 }}
    spec:
      {{- include "glassgate.pod" (list . "webhook") | nindent 6 }}
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "glassgate.selector" "webhook" | nindent 14 }}
        {{- end }}
      containers:
        - name: webhook
          {{- include "glassgate.container" (list . "webhook") | nindent 10 }}
          command: [glassgate, webhook]
          args:
            - --listen=:{{ $webhook.port }}
            - --health-listen=:{{ $webhook.healthPort }}
            - --metrics-listen=:{{ $webhook.metricsPort }}
            - --namespace={{ .Release.Namespace }}
            - --cert-dir=/etc/glassgate/tls
            - --settings=/etc/glassgate/settings/settings.yaml
            - --shutdown-delay=5s
            {{- with include "glassgate.clientArgs" . }}{{ trim . | nindent 12 }}{{ end }}
            {{- if .Values.emergency.policyConfigMap }}
            - --policy=/etc/glassgate/policy
            {{- end }}
          ports:
            - {name: https, containerPort: {{ $webhook.port }}}
            - {name: health, containerPort: {{ $webhook.healthPort }}}
            - {name: metrics, containerPort: {{ $webhook.metricsPort }}}
          volumeMounts:
            - {name: tls, mountPath: /etc/glassgate/tls, readOnly: true}
            - {name: settings, mountPath: /etc/glassgate/settings, readOnly: true}
            {{- if .Values.emergency.policyConfigMap }}
            - {name: policy, mountPath: /etc/glassgate/policy, readOnly: true}
            {{- end }}
            {{- if ((.Values.callers).clientCertificate).caConfigMap }}
            - {name: client-ca, mountPath: /etc/glassgate/client-ca, readOnly: true}
            {{- end }}
      volumes:
        {{- with ((.Values.callers).clientCertificate).caConfigMap }}
        - name: client-ca
          configMap: {name: {{ quote . }}}
        {{- end }}
        - name: tls
          secret:
            secretName: {{ include "glassgate.tlsSecret" . }}
        - name: settings
          configMap: {name: glassgate-webhook}
        {{- with .Values.emergency.policyConfigMap }}
        - name: policy
          configMap: {name: {{ quote . }}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: glassgate-webhook
  namespace: {{ .Release.Namespace }}
  labels: {{- include "glassgate.selector" "webhook" | nindent 4 }}
spec:
  selector: {{- include "glassgate.selector" "webhook" | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: glassgate-webhook
  namespace: {{ .Release.Namespace }}
  labels: {{- include "glassgate.selector" "webhook" | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "glassgate.selector" "webhook" | nindent 6 }}
