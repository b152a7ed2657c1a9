{{- if not .Values.tls.existingSecret }}
{{- /* A long-lived CA signs the serving certificate, so that renewing it leaves the API server's caBundle as it is and drops no call. */}}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: glassgate-self-signed
  namespace: {{ .Release.Namespace }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: glassgate-ca
  namespace: {{ .Release.Namespace }}
spec:
  isCA: true
  commonName: glassgate-ca
  secretName: glassgate-ca
  duration: 87600h0m0s
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: glassgate-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: glassgate-ca
  namespace: {{ .Release.Namespace }}
spec:
  ca: {secretName: glassgate-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: glassgate-webhook
  namespace: {{ .Release.Namespace }}
spec:
  secretName: {{ include "glassgate.tlsSecret" . }}
  dnsNames:
    - glassgate-webhook.{{ .Release.Namespace }}.svc
    - glassgate-guard.{{ .Release.Namespace }}.svc
  duration: 2160h0m0s
  renewBefore: 720h0m0s
  usages: [server auth, digital signature]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {kind: Issuer, name: glassgate-ca}
{{- end }}
