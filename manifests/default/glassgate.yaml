# Generated from manifests/chart by `make generate`. DO NOT EDIT.
---
# Source: glassgate/templates/webhook-deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: glassgate-webhook
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: glassgate
      app.kubernetes.io/component: webhook
---
# Source: glassgate/templates/controller-rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: glassgate-controller
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: controller
---
# Source: glassgate/templates/webhook-rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: glassgate-webhook
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
---
# Source: glassgate/templates/webhook-key.yaml
apiVersion: v1
kind: Secret
metadata:
  name: glassgate-digest-key
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
---
# Source: glassgate/templates/webhook-head.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: glassgate-head
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
---
# Source: glassgate/templates/webhook-head.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: glassgate-warnings
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
---
# Source: glassgate/templates/webhook-settings.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: glassgate-webhook
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
data:
  settings.yaml: |
    exemptions: []
    failClosed: false
    identities:
      gitOps:
        groups: []
        users:
        - system:serviceaccount:*:*argocd-application-controller
        - system:serviceaccount:*:argocd-manager
        - system:serviceaccount:*:kustomize-controller
        - system:serviceaccount:*:helm-controller
        - system:serviceaccount:*:flux-operator
      machines:
        groups: []
        users:
        - system:*
        - eks:*
        - aksService
        - hcpService
        - k3s-cloud-controller-manager
        - rke2-cloud-controller-manager
      people:
        groups: []
        users:
        - system:admin
    responderGroups: []
    sensitiveFields: []
---
# Source: glassgate/templates/controller-rbac.yaml
# All that the controller writes: glassgate's own resources, and Events.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-controller
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: controller
rules:
  - apiGroups: [glassgate.dev]
    resources: [debts]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [glassgate.dev]
    resources: [emergencies, emergencychanges]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [glassgate.dev]
    resources: [debts/status, emergencychanges/status]
    verbs: [update, patch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [namespaces, nodes]
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io]
    resources: [kustomizations, helmreleases]
    verbs: [get, list]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, helmrepositories, ocirepositories]
    verbs: [list]
---
# Source: glassgate/templates/controller-rbac.yaml
# What it reads to confirm a change: what `view` covers, which is no Secret.
# A ClusterRole with the second label adds other kinds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-controller-view
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: controller
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
    - matchLabels: {glassgate.dev/aggregate-to-controller: "true"}
---
# Source: glassgate/templates/limits.yaml
# This grants only the right to read itself. It tells the plugin the limits, also for someone with no right outside their namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-limits
  labels:
    app.kubernetes.io/name: glassgate
  annotations:
    glassgate.dev/duration: 1h
    glassgate.dev/max-duration: 4h
    glassgate.dev/max-deferral: 168h
rules:
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [glassgate-limits]
    verbs: [get]
---
# Source: glassgate/templates/people-rbac.yaml
# Whoever may view a namespace sees its emergencies and debts.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-view
  labels:
    app.kubernetes.io/name: glassgate
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [glassgate.dev]
    resources: [emergencies, debts]
    verbs: [get, list, watch]
---
# Source: glassgate/templates/people-rbac.yaml
# Whoever may edit a namespace can open and close an emergency there, and
# defer or discard a debt. Admission policies hold them to their own name.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-edit
  labels:
    app.kubernetes.io/name: glassgate
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [glassgate.dev]
    resources: [emergencies]
    verbs: [get, list, watch, create, update, patch]
  - apiGroups: [glassgate.dev]
    resources: [debts]
    verbs: [get, list, watch, update, patch]
---
# Source: glassgate/templates/people-rbac.yaml
# The log of changes holds every tenant's values, so nobody gets it by aggregation.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-auditor
  labels:
    app.kubernetes.io/name: glassgate
rules:
  - apiGroups: [glassgate.dev]
    resources: [emergencies, emergencychanges, debts]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [glassgate-warnings]
    verbs: [get]
---
# Source: glassgate/templates/webhook-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: glassgate-webhook
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
rules:
  - apiGroups: [glassgate.dev]
    resources: [emergencies, emergencychanges]
    verbs: [get, list, watch, create]
  # To count holds, and note what engines' writes show of a change.
  - apiGroups: [glassgate.dev]
    resources: [emergencychanges/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # To learn whether the replicas that `kubectl scale` replaces were Git's.
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
    verbs: [get]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get]
  # To learn a custom resource's defaults, list keys and rules, and which field `kubectl scale` changes.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  # To learn which account Flux writes as, and what it would do about a denial.
  - apiGroups: [kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io]
    resources: [kustomizations, helmreleases]
    verbs: [get]
  # To keep the secret that callers are checked by. The policy glassgate-configurations lets it change nothing else.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [glassgate]
    verbs: [get, watch, update]
---
# Source: glassgate/templates/controller-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: glassgate-controller
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: glassgate-controller}
subjects:
  - {kind: ServiceAccount, name: glassgate-controller, namespace: glassgate-system}
---
# Source: glassgate/templates/controller-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: glassgate-controller-view
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: glassgate-controller-view}
subjects:
  - {kind: ServiceAccount, name: glassgate-controller, namespace: glassgate-system}
---
# Source: glassgate/templates/limits.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: glassgate-limits
  labels:
    app.kubernetes.io/name: glassgate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: glassgate-limits}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
---
# Source: glassgate/templates/webhook-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: glassgate-webhook
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: glassgate-webhook}
subjects:
  - {kind: ServiceAccount, name: glassgate-webhook, namespace: glassgate-system}
---
# Source: glassgate/templates/controller-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: glassgate-controller-leader
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: controller
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [glassgate-controller]
    verbs: [get, update]
---
# Source: glassgate/templates/webhook-head.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: glassgate-head
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [glassgate-head, glassgate-warnings]
    verbs: [get, update]
---
# Source: glassgate/templates/webhook-key.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: glassgate-digest-key
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [glassgate-digest-key]
    verbs: [get, update]
---
# Source: glassgate/templates/controller-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: glassgate-controller-leader
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: glassgate-controller-leader}
subjects:
  - {kind: ServiceAccount, name: glassgate-controller, namespace: glassgate-system}
---
# Source: glassgate/templates/webhook-head.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: glassgate-head
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: glassgate-head}
subjects:
  - {kind: ServiceAccount, name: glassgate-webhook, namespace: glassgate-system}
---
# Source: glassgate/templates/webhook-key.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: glassgate-digest-key
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: glassgate-digest-key}
subjects:
  - {kind: ServiceAccount, name: glassgate-webhook, namespace: glassgate-system}
---
# Source: glassgate/templates/webhook-deployment.yaml
apiVersion: v1
kind: Service
metadata:
  name: glassgate-webhook
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
spec:
  selector:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: 8080, targetPort: metrics}
---
# Source: glassgate/templates/controller-deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: glassgate-controller
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: controller
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: glassgate
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/component: controller
        app.kubernetes.io/name: glassgate
      annotations:
        checksum/sensitive-fields: 4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945
        checksum/write-back: 96e8e23fbbc73598fe90a40e5500d66f18ec07f4f96f383b174389c8cdaf8a52
    spec:
      serviceAccountName: glassgate-controller
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: "registry.example/glassgate/glassgate-controller:0.1.0"
          imagePullPolicy: IfNotPresent
          resources: {"limits":{"memory":"1Gi"},"requests":{"cpu":"20m","memory":"96Mi"}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
          command: [glassgate, controller]
          args:
            - --health-listen=:8081
            - --metrics-listen=:8080
            - --namespace=glassgate-system
            - --deadline=24h
            - --max-deferral=168h
            - --retention=9600h
            - --settings=/etc/glassgate/settings/settings.yaml
          ports:
            - {name: health, containerPort: 8081}
            - {name: metrics, containerPort: 8080}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: settings, mountPath: /etc/glassgate/settings, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: settings, configMap: {name: glassgate-webhook}}
---
# Source: glassgate/templates/webhook-deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: glassgate-webhook
  namespace: glassgate-system
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: glassgate
      app.kubernetes.io/component: webhook
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels:
        app.kubernetes.io/component: webhook
        app.kubernetes.io/name: glassgate
      annotations:
        checksum/values: 6fd1f48782c511e62fb11e17d132d938965a43ffe6f5287b3206d13e884f4211
    spec:
      serviceAccountName: glassgate-webhook
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: glassgate
              app.kubernetes.io/component: webhook
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: glassgate
              app.kubernetes.io/component: webhook
      containers:
        - name: webhook
          image: "registry.example/glassgate/glassgate-webhook:0.1.0"
          imagePullPolicy: IfNotPresent
          resources: {"limits":{"memory":"512Mi"},"requests":{"cpu":"50m","memory":"96Mi"}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
          command: [glassgate, webhook]
          args:
            - --listen=:10250
            - --health-listen=:8081
            - --metrics-listen=:8080
            - --namespace=glassgate-system
            - --cert-dir=/etc/glassgate/tls
            - --settings=/etc/glassgate/settings/settings.yaml
            - --shutdown-delay=5s
          ports:
            - {name: https, containerPort: 10250}
            - {name: health, containerPort: 8081}
            - {name: metrics, containerPort: 8080}
          volumeMounts:
            - {name: tls, mountPath: /etc/glassgate/tls, readOnly: true}
            - {name: settings, mountPath: /etc/glassgate/settings, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: "glassgate-webhook-tls"
        - name: settings
          configMap: {name: glassgate-webhook}
---
# Source: glassgate/templates/webhook-mutating.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: glassgate
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
  annotations:
    argocd.argoproj.io/sync-wave: "1"
    admissions.enforcer/disabled: "true"
    cert-manager.io/inject-ca-from: glassgate-system/glassgate-webhook
webhooks:
  - name: hold.plain.glassgate.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    clientConfig:
      service: {name: glassgate-webhook, namespace: glassgate-system, path: /hold, port: 443}
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE, DELETE], scope: Namespaced}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kube-node-lease, "glassgate-system"]}
        - {"key":"glassgate.dev/mode","operator":"In","values":["enforce","warn"]}
    matchConditions:
      - name: gitops
        expression: "(request.userInfo.?username.orValue('').matches(\"^(?s:system:serviceaccount:.*:.*argocd-application-controller|system:serviceaccount:.*:argocd-manager|system:serviceaccount:.*:kustomize-controller|system:serviceaccount:.*:helm-controller|system:serviceaccount:.*:flux-operator)$\")) || (request.userInfo.?username.orValue('').startsWith('system:serviceaccount:') && !request.userInfo.username.startsWith('system:serviceaccount:kube-system:') && (request.?options.?fieldManager.orValue('') in ['kustomize-controller', 'helm-controller', 'flux-operator'] || request.operation == 'DELETE' && oldObject != null && ['kustomize.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/name', 'resourceset.fluxcd.controlplane.io/name'].exists(key, key in oldObject.metadata.?labels.orValue({})) || request.resource.resource == 'secrets' && object != null && object.?type.orValue('') == 'helm.sh/release.v1'))"
      - name: declarable
        expression: "(!request.?dryRun.orValue(false) || request.?options.?fieldManager.orValue('') in ['kustomize-controller', 'helm-controller', 'flux-operator']) && !(request.resource.?group.orValue('') in ['authentication.k8s.io', 'authorization.k8s.io', 'events.k8s.io', 'glassgate.dev']) && !(request.resource.?group.orValue('') + '/' + request.resource.resource in ['/events', 'coordination.k8s.io/leases', 'template.openshift.io/processedtemplates']) && !(request.resource.?group.orValue('') in ['authorization.openshift.io', 'security.openshift.io'] && request.resource.resource.endsWith('reviews'))"
  - name: hold-labelled.plain.glassgate.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    clientConfig:
      service: {name: glassgate-webhook, namespace: glassgate-system, path: /hold, port: 443}
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE, DELETE], scope: Cluster}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kube-node-lease, "glassgate-system"]}
    objectSelector:
      matchExpressions:
        - {"key":"glassgate.dev/mode","operator":"In","values":["enforce","warn"]}
    matchConditions:
      - name: gitops
        expression: "(request.userInfo.?username.orValue('').matches(\"^(?s:system:serviceaccount:.*:.*argocd-application-controller|system:serviceaccount:.*:argocd-manager|system:serviceaccount:.*:kustomize-controller|system:serviceaccount:.*:helm-controller|system:serviceaccount:.*:flux-operator)$\")) || (request.userInfo.?username.orValue('').startsWith('system:serviceaccount:') && !request.userInfo.username.startsWith('system:serviceaccount:kube-system:') && (request.?options.?fieldManager.orValue('') in ['kustomize-controller', 'helm-controller', 'flux-operator'] || request.operation == 'DELETE' && oldObject != null && ['kustomize.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/name', 'resourceset.fluxcd.controlplane.io/name'].exists(key, key in oldObject.metadata.?labels.orValue({})) || request.resource.resource == 'secrets' && object != null && object.?type.orValue('') == 'helm.sh/release.v1'))"
      - name: declarable
        expression: "(!request.?dryRun.orValue(false) || request.?options.?fieldManager.orValue('') in ['kustomize-controller', 'helm-controller', 'flux-operator']) && !(request.resource.?group.orValue('') in ['authentication.k8s.io', 'authorization.k8s.io', 'events.k8s.io', 'glassgate.dev']) && !(request.resource.?group.orValue('') + '/' + request.resource.resource in ['/events', 'coordination.k8s.io/leases', 'template.openshift.io/processedtemplates']) && !(request.resource.?group.orValue('') in ['authorization.openshift.io', 'security.openshift.io'] && request.resource.resource.endsWith('reviews'))"
---
# Source: glassgate/templates/webhook-validating.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: glassgate
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
  annotations:
    argocd.argoproj.io/sync-wave: "1"
    admissions.enforcer/disabled: "true"
    cert-manager.io/inject-ca-from: glassgate-system/glassgate-webhook
webhooks:
  - name: enforce.plain.glassgate.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    clientConfig:
      service: {name: glassgate-webhook, namespace: glassgate-system, path: /enforce, port: 443}
    failurePolicy: Ignore
    rules:
      - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: [CREATE, UPDATE, DELETE], scope: Namespaced}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kube-node-lease, "glassgate-system"]}
        - {"key":"glassgate.dev/mode","operator":"In","values":["enforce"]}
    matchConditions:
      - name: person-or-marked
        expression: "(((request.userInfo.?username.orValue('').matches(\"^(?s:system:admin)$\")) || !(request.userInfo.?username.orValue('').matches(\"^(?s:system:.*|eks:.*|aksService|hcpService|k3s-cloud-controller-manager|rke2-cloud-controller-manager)$\"))) && !(request.userInfo.?username.orValue('').matches(\"^(?s:system:serviceaccount:.*:.*argocd-application-controller|system:serviceaccount:.*:argocd-manager|system:serviceaccount:.*:kustomize-controller|system:serviceaccount:.*:helm-controller|system:serviceaccount:.*:flux-operator)$\")) && !request.userInfo.?username.orValue('').startsWith('system:serviceaccount:glassgate-system:glassgate-')) || object != null && object.?metadata.?selfLink.orValue('') == 'glassgate.dev/final'"
      - name: declarable
        expression: >-
          !(request.resource.?group.orValue('') in ['authentication.k8s.io', 'authorization.k8s.io', 'events.k8s.io', 'glassgate.dev']) && !(request.resource.?group.orValue('') + '/' + request.resource.resource in ['/events', 'coordination.k8s.io/leases', 'template.openshift.io/processedtemplates']) && !(request.resource.?group.orValue('') in ['authorization.openshift.io', 'security.openshift.io'] && request.resource.resource.endsWith('reviews'))
          && (request.?subResource.orValue('') == '' || request.operation == 'UPDATE' && request.subResource != 'ephemeralcontainers')
  - name: warn.plain.glassgate.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    clientConfig:
      service: {name: glassgate-webhook, namespace: glassgate-system, path: /warn, port: 443}
    failurePolicy: Ignore
    rules:
      - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: [CREATE, UPDATE, DELETE], scope: Namespaced}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kube-node-lease, "glassgate-system"]}
        - {"key":"glassgate.dev/mode","operator":"In","values":["warn"]}
    matchConditions:
      - name: person-or-marked
        expression: "(((request.userInfo.?username.orValue('').matches(\"^(?s:system:admin)$\")) || !(request.userInfo.?username.orValue('').matches(\"^(?s:system:.*|eks:.*|aksService|hcpService|k3s-cloud-controller-manager|rke2-cloud-controller-manager)$\"))) && !(request.userInfo.?username.orValue('').matches(\"^(?s:system:serviceaccount:.*:.*argocd-application-controller|system:serviceaccount:.*:argocd-manager|system:serviceaccount:.*:kustomize-controller|system:serviceaccount:.*:helm-controller|system:serviceaccount:.*:flux-operator)$\")) && !request.userInfo.?username.orValue('').startsWith('system:serviceaccount:glassgate-system:glassgate-')) || object != null && object.?metadata.?selfLink.orValue('') == 'glassgate.dev/final'"
      - name: declarable
        expression: >-
          !(request.resource.?group.orValue('') in ['authentication.k8s.io', 'authorization.k8s.io', 'events.k8s.io', 'glassgate.dev']) && !(request.resource.?group.orValue('') + '/' + request.resource.resource in ['/events', 'coordination.k8s.io/leases', 'template.openshift.io/processedtemplates']) && !(request.resource.?group.orValue('') in ['authorization.openshift.io', 'security.openshift.io'] && request.resource.resource.endsWith('reviews'))
          && (request.?subResource.orValue('') == '' || request.operation == 'UPDATE' && request.subResource != 'ephemeralcontainers')
  - name: labelled.plain.glassgate.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    clientConfig:
      service: {name: glassgate-webhook, namespace: glassgate-system, path: /labelled, port: 443}
    failurePolicy: Ignore
    rules:
      - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: [CREATE, UPDATE, DELETE], scope: Cluster}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, kube-node-lease, "glassgate-system"]}
    objectSelector:
      matchExpressions:
        - {"key":"glassgate.dev/mode","operator":"Exists"}
    matchConditions:
      - name: person-or-marked
        expression: "(((request.userInfo.?username.orValue('').matches(\"^(?s:system:admin)$\")) || !(request.userInfo.?username.orValue('').matches(\"^(?s:system:.*|eks:.*|aksService|hcpService|k3s-cloud-controller-manager|rke2-cloud-controller-manager)$\"))) && !(request.userInfo.?username.orValue('').matches(\"^(?s:system:serviceaccount:.*:.*argocd-application-controller|system:serviceaccount:.*:argocd-manager|system:serviceaccount:.*:kustomize-controller|system:serviceaccount:.*:helm-controller|system:serviceaccount:.*:flux-operator)$\")) && !request.userInfo.?username.orValue('').startsWith('system:serviceaccount:glassgate-system:glassgate-')) || object != null && object.?metadata.?selfLink.orValue('') == 'glassgate.dev/final'"
      - name: declarable
        expression: >-
          !(request.resource.?group.orValue('') in ['authentication.k8s.io', 'authorization.k8s.io', 'events.k8s.io', 'glassgate.dev']) && !(request.resource.?group.orValue('') + '/' + request.resource.resource in ['/events', 'coordination.k8s.io/leases', 'template.openshift.io/processedtemplates']) && !(request.resource.?group.orValue('') in ['authorization.openshift.io', 'security.openshift.io'] && request.resource.resource.endsWith('reviews'))
          && (request.?subResource.orValue('') == '' || request.operation == 'UPDATE' && request.subResource != 'ephemeralcontainers')
  - name: emergency.plain.glassgate.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    clientConfig:
      service: {name: glassgate-webhook, namespace: glassgate-system, path: /emergency, port: 443}
    failurePolicy: Ignore
    rules:
      - {apiGroups: [glassgate.dev], apiVersions: [v1alpha1], resources: [emergencies], operations: [CREATE], scope: Namespaced}
    matchConditions:
      - name: not-the-webhook
        expression: request.userInfo.?username.orValue('') != 'system:serviceaccount:glassgate-system:glassgate-webhook'
---
# Source: glassgate/templates/certificate.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: glassgate-ca
  namespace: glassgate-system
spec:
  isCA: true
  commonName: glassgate-ca
  secretName: glassgate-ca
  duration: 87600h0m0s
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: glassgate-self-signed}
---
# Source: glassgate/templates/certificate.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: glassgate-webhook
  namespace: glassgate-system
spec:
  secretName: "glassgate-webhook-tls"
  dnsNames:
    - glassgate-webhook.glassgate-system.svc
    - glassgate-guard.glassgate-system.svc
  duration: 2160h0m0s
  renewBefore: 720h0m0s
  usages: [server auth, digital signature]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {kind: Issuer, name: glassgate-ca}
---
# Source: glassgate/templates/webhook-flowschema.yaml
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: glassgate
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
spec:
  priorityLevelConfiguration: {name: glassgate}
  matchingPrecedence: 1000
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - {kind: ServiceAccount, serviceAccount: {name: glassgate-webhook, namespace: "glassgate-system"}}
        - {kind: ServiceAccount, serviceAccount: {name: glassgate-guard, namespace: "glassgate-system"}}
      resourceRules:
        - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
      nonResourceRules:
        - {verbs: ["*"], nonResourceURLs: ["*"]}
---
# Source: glassgate/templates/certificate.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: glassgate-self-signed
  namespace: glassgate-system
spec:
  selfSigned: {}
---
# Source: glassgate/templates/certificate.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: glassgate-ca
  namespace: glassgate-system
spec:
  ca: {secretName: glassgate-ca}
---
# Source: glassgate/templates/webhook-flowschema.yaml
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: glassgate
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 20
    lendablePercent: 50
    limitResponse:
      type: Queue
      queuing: {queues: 16, handSize: 4, queueLengthLimit: 100}
---
# Source: glassgate/templates/policy-callers.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: glassgate-configurations
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: ["*"]
        resources: ["*"]
        operations: [UPDATE]
  matchConditions:
    - name: own
      expression: "request.userInfo.?username.orValue('').startsWith('system:serviceaccount:glassgate-system:glassgate-')"
  variables:
    - name: plain
      expression: oldObject.webhooks.filter(w, w.name.endsWith('.plain.glassgate.dev'))
  validations:
    - expression: >-
        variables.plain.all(p, object.?webhooks.orValue([]).exists(w,
          w.name == p.name && w.clientConfig == p.clientConfig && w.failurePolicy == p.failurePolicy))
      message: glassgate may not remove or redirect an entry that the chart declares
      reason: Forbidden
    - expression: >-
        object.?webhooks.orValue([]).all(w, w in oldObject.webhooks || variables.plain.exists(p,
          (w.name == p.name || w.name == p.name.replace('.plain.', '.') && w.failurePolicy == 'Ignore')
          && w.rules == p.rules && w.namespaceSelector == p.namespaceSelector
          && (w.objectSelector == p.objectSelector || p.objectSelector.?matchExpressions.orValue([]).all(e, e.key == 'glassgate.dev/switched-off'))
          && p.?matchConditions.orValue([]).all(c, c.name == 'switched-off' || c in w.?matchConditions.orValue([]))
          && w.clientConfig.?service.?name == p.clientConfig.?service.?name
          && w.clientConfig.?service.?namespace == p.clientConfig.?service.?namespace
          && w.clientConfig.?url.orValue('').startsWith(p.clientConfig.?url.orValue(''))))
      message: glassgate may only add a copy of an entry that the chart declares, with a secret in its path
      reason: Forbidden
---
# Source: glassgate/templates/policy-records.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: glassgate-emergencies
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [glassgate.dev], apiVersions: [v1alpha1], resources: [emergencies], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: untrusted
      expression: "!request.userInfo.?username.orValue('').startsWith('system:serviceaccount:glassgate-system:glassgate-') && ((((request.userInfo.?username.orValue('').matches(\"^(?s:system:admin)$\")) || !(request.userInfo.?username.orValue('').matches(\"^(?s:system:.*|eks:.*|aksService|hcpService|k3s-cloud-controller-manager|rke2-cloud-controller-manager)$\"))) && !(request.userInfo.?username.orValue('').matches(\"^(?s:system:serviceaccount:.*:.*argocd-application-controller|system:serviceaccount:.*:argocd-manager|system:serviceaccount:.*:kustomize-controller|system:serviceaccount:.*:helm-controller|system:serviceaccount:.*:flux-operator)$\")) && !request.userInfo.?username.orValue('').startsWith('system:serviceaccount:glassgate-system:glassgate-')) || !authorizer.group('glassgate.dev').resource('emergencychanges').check('create').allowed())"
  variables:
    - name: names
      expression: >-
        [string(object.spec.person.name), request.userInfo.username].map(name,
          name.matches('(aws-go-sdk|aws-sdk-js|botocore-session)-[0-9]+$')
          ? name.substring(0, size(name) - size(name.find('(aws-go-sdk|aws-sdk-js|botocore-session)-[0-9]+$'))) + '*' : name)
    - name: own
      expression: variables.names[0] == variables.names[1]
    - name: length
      expression: timestamp(object.spec.end) - timestamp(object.spec.start)
  validations:
    - expression: oldObject != null || variables.own
      messageExpression: "'an emergency must be in your own name, which is ' + request.userInfo.username"
      reason: Forbidden
    - expression: >-
        oldObject != null
        || object.spec.person.?groups.orValue([]).all(g, g in request.userInfo.?groups.orValue([]))
        && object.spec.person.?uid.orValue('') in ['', request.userInfo.?uid.orValue('')]
      message: an emergency must have your own UID and groups
      reason: Forbidden
    - expression: oldObject != null || object.spec.reason.matches('[^\\p{Z}\\p{C}]')
      message: the reason is blank
      reason: Forbidden
    - expression: oldObject != null || variables.length <= duration('4h')
      message: an emergency lasts at most 4h
      reason: Forbidden
    - expression: >-
        oldObject == null
        || object.spec.person == oldObject.spec.person && object.spec.reason == oldObject.spec.reason && object.spec.object == oldObject.spec.object
        && timestamp(object.spec.start) <= timestamp(oldObject.spec.start) && timestamp(object.spec.end) <= timestamp(oldObject.spec.end)
        && variables.length <= timestamp(oldObject.spec.end) - timestamp(oldObject.spec.start)
      message: an emergency can only be ended sooner; for more time, run kubectl glassgate extend
      reason: Forbidden
    - expression: >-
        oldObject == null || variables.own || object.spec == oldObject.spec
        || authorizer.requestResource.check('delete').allowed()
      messageExpression: "'only ' + object.spec.person.name + ' or an administrator can close this emergency'"
      reason: Forbidden
---
# Source: glassgate/templates/policy-records.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: glassgate-debts
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [glassgate.dev], apiVersions: [v1alpha1], resources: [debts, debts/status], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: untrusted
      expression: "!request.userInfo.?username.orValue('').startsWith('system:serviceaccount:glassgate-system:glassgate-') && ((((request.userInfo.?username.orValue('').matches(\"^(?s:system:admin)$\")) || !(request.userInfo.?username.orValue('').matches(\"^(?s:system:.*|eks:.*|aksService|hcpService|k3s-cloud-controller-manager|rke2-cloud-controller-manager)$\"))) && !(request.userInfo.?username.orValue('').matches(\"^(?s:system:serviceaccount:.*:.*argocd-application-controller|system:serviceaccount:.*:argocd-manager|system:serviceaccount:.*:kustomize-controller|system:serviceaccount:.*:helm-controller|system:serviceaccount:.*:flux-operator)$\")) && !request.userInfo.?username.orValue('').startsWith('system:serviceaccount:glassgate-system:glassgate-')) || !authorizer.group('glassgate.dev').resource('emergencychanges').check('create').allowed())"
  variables:
    - name: defers
      expression: has(object.spec.deferral) && (oldObject == null || object.spec.?deferral != oldObject.spec.?deferral)
  validations:
    - expression: "!variables.defers || object.spec.deferral.by == request.userInfo.username"
      messageExpression: "'a deferral must be in your own name, which is ' + request.userInfo.username"
      reason: Forbidden
    - expression: "!variables.defers || object.spec.deferral.reason.matches('[^\\\\p{Z}\\\\p{C}]')"
      message: the reason is blank
      reason: Forbidden
    - expression: >-
        !variables.defers || oldObject != null && oldObject.?status.?latestDeadline.hasValue()
        && timestamp(object.spec.deferral.until) <= timestamp(oldObject.status.latestDeadline) && size(oldObject.status.?deferrals.orValue([])) < 20
      message: a debt can be deferred 20 times, and by at most 168h in all
      reason: Forbidden
    - expression: >-
        !has(object.spec.discard) || object.spec.discard.by == request.userInfo.username
        || oldObject != null && object.spec.?discard == oldObject.spec.?discard
      messageExpression: "'a discard must be in your own name, which is ' + request.userInfo.username"
      reason: Forbidden
    - expression: >-
        oldObject == null
        || object.spec.object == oldObject.spec.object && object.?status == oldObject.?status
        && dyn(object.metadata).?labels == dyn(oldObject.metadata).?labels
      message: a debt's object, labels and status are glassgate's; to end it, write it back, revert it or discard it
      reason: Forbidden
---
# Source: glassgate/templates/policy-records.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: glassgate-changes
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [glassgate.dev], apiVersions: [v1alpha1], resources: [emergencychanges, emergencychanges/status], operations: [CREATE, UPDATE, DELETE]}
  matchConditions:
    - name: person
      expression: "(((request.userInfo.?username.orValue('').matches(\"^(?s:system:admin)$\")) || !(request.userInfo.?username.orValue('').matches(\"^(?s:system:.*|eks:.*|aksService|hcpService|k3s-cloud-controller-manager|rke2-cloud-controller-manager)$\"))) && !(request.userInfo.?username.orValue('').matches(\"^(?s:system:serviceaccount:.*:.*argocd-application-controller|system:serviceaccount:.*:argocd-manager|system:serviceaccount:.*:kustomize-controller|system:serviceaccount:.*:helm-controller|system:serviceaccount:.*:flux-operator)$\")) && !request.userInfo.?username.orValue('').startsWith('system:serviceaccount:glassgate-system:glassgate-'))"
  validations:
    - expression: >-
        request.operation == 'UPDATE' && object.?status == oldObject.?status
        && dyn(object.metadata).?labels == dyn(oldObject.metadata).?labels
        && dyn(object.metadata).?annotations == dyn(oldObject.metadata).?annotations
        && dyn(object.metadata).?ownerReferences == dyn(oldObject.metadata).?ownerReferences
      message: people cannot alter the log of emergency changes
      reason: Forbidden
---
# Source: glassgate/templates/policy-callers.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: glassgate-configurations
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
spec:
  policyName: glassgate-configurations
  validationActions: [Deny]
---
# Source: glassgate/templates/policy-records.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: glassgate-emergencies
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
spec:
  policyName: glassgate-emergencies
  validationActions: [Deny]
---
# Source: glassgate/templates/policy-records.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: glassgate-debts
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
spec:
  policyName: glassgate-debts
  validationActions: [Deny]
---
# Source: glassgate/templates/policy-records.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: glassgate-changes
  labels:
    app.kubernetes.io/name: glassgate
    app.kubernetes.io/component: webhook
spec:
  policyName: glassgate-changes
  validationActions: [Deny]
