apiVersion: v2
name: glassgate
description: Denies direct edits to what Git manages, records emergency changes, and sees them back into Git.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.32.0-0"
keywords: [gitops, argocd, admission, break-glass]
