apiVersion: v2
name: glassgate-hook-setup
description: Prepares a namespace for glassgate's Argo CD hooks, with a service account that cannot read Secrets.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.32.0-0"
