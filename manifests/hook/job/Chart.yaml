apiVersion: v2
name: glassgate-hook
description: Adds glassgate's gate to one Argo CD Application, as a PreSync hook.
type: application
version: 0.1.0
appVersion: 0.1.0
