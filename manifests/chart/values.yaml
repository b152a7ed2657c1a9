image:
  # Where `make images` pushed to. The images' names are added to it.
  repository: registry.example/glassgate
  # Empty means the chart's appVersion.
  tag: ""
  # The images' pull policy.
  pullPolicy: IfNotPresent
  # Names of Secrets to pull the images with.
  pullSecrets: []

tls:
  # A kubernetes.io/tls Secret for glassgate-webhook.NAMESPACE.svc. Empty means that cert-manager issues one.
  existingSecret: ""
  # The certificate of the CA that signed it, as PEM or base64 PEM.
  caBundle: ""

identities:
  # Never denied. Added to service accounts, system:*, and the users of EKS, AKS, k3s and RKE2. In all of these, * stands for any text.
  machines:
    # Their user names.
    users: []
    # Their groups.
    groups: []
  # The machines that the hold applies to. Added to the usual service accounts of Argo CD and Flux.
  gitOps:
    # Their user names.
    users: []
    # Their groups.
    groups: []
  # Machines to treat as people, such as system:serviceaccount:argocd:argocd-server. Added to system:admin.
  people:
    # Their user names.
    users: []
    # Their groups.
    groups: []
  # Who writes Applications for the users of Argo CD's CLI and UI. Added to service accounts named *argocd-server.
  argoCDServer:
    # Their user names.
    users: []
    # Their groups.
    groups: []

# The API groups and resources to guard, each as `apiGroups` and `resources`. Empty means all, which GKE Autopilot refuses.
guardedResources: []

# Writes that pass unrecorded. Each has some of `users`, `groups`, `kinds` and `fields`: see docs/reference/webhook.md.
exemptions: []

# Fields that are hidden like a Secret's values. Each has `fields`, and may have `kinds`: see docs/reference/security.md.
sensitiveFields: []

# Further checks of who calls the webhook and the guard. A secret in the path is always checked.
callers:
  clientCertificate:
    # A ConfigMap whose key `ca.crt` signed the API server's client certificate. Empty means that none is asked for.
    caConfigMap: ""
    # The common name or DNS name that the certificate must have. Empty means any.
    name: ""
  networkPolicy:
    # Creates a NetworkPolicy that admits only `from` to the port that the API server calls.
    enabled: false
    # Where the API server's calls come from, as a NetworkPolicy's peers. If this is wrong, the webhook fails open.
    from: []

# Gives the webhook's own calls to the API server a priority level, so that they never queue behind the writes that wait for them.
flowSchema: true

# Refuse people's writes to what is in enforce mode while they cannot be checked and recorded.
failClosed: false
# The groups whose writes go through all the same.
responderGroups: []

emergency:
  # How long an emergency lasts, and how much time `extend` adds.
  duration: 1h
  # How far ahead `--for` and `extend` can make one end. At most 24h.
  maxDuration: 4h
  # A ConfigMap with Rego in `package glassgate.emergency`, which limits emergencies.
  policyConfigMap: ""

debts:
  # How long after its first change a debt becomes overdue.
  deadline: 24h
  # How far `defer` can move that, in all. 0s allows no deferral.
  maxDeferral: 168h
  # How long settled changes are kept.
  retention: 9600h

argocd:
  # The address of Argo CD's API. Empty means that Git settles nothing.
  url: ""
  # A Secret whose key `token` is an Argo CD API token.
  tokenSecret: ""
  # A ConfigMap whose key `ca.crt` is Argo CD's own certificate, or its CA. Empty means the system's CAs.
  caConfigMap: ""
  # The name in Argo CD's certificate, if it is not the one in the address.
  serverName: ""
  # This cluster among Argo CD's destinations: its server URL or its name.
  cluster: https://kubernetes.default.svc
  # warn or enforce. A change to an Application or an ApplicationSet then needs an emergency, also through Argo CD's CLI and UI.
  guardApplications: ""

hooks:
  # Set up a namespace for the gate's hooks, as the chart glassgate-hook-setup does. Use one or the other.
  enabled: false
  # That namespace. Put the hooks' own token there, never the controller's.
  namespace: glassgate-hooks
  # Create it, at the restricted Pod Security level.
  createNamespace: true
  argocd:
    # The address of Argo CD's API. Empty means argocd.url, or else Argo CD's usual one.
    url: ""
    # Argo CD's own certificate, or its CA, as PEM. Empty means the system's CAs.
    ca: ""
    # The name in that certificate. Empty means argocd.serverName.
    serverName: ""
  # The namespaces whose objects and debts hooks may read. Empty means all.
  namespaces: []
  # API groups of custom resources that they may read, beside those that the view role covers.
  apiGroups: []
  # Also those of every CRD that is in the cluster when Helm installs or upgrades this.
  installedAPIGroups: true
  # Let them make server-side dry runs. In RBAC that is a right to write, which an admission policy limits to dry runs.
  dryRun: false

flux:
  # Say that the cluster has Flux, where Helm cannot see that, as with helm template. Only write-back needs it.
  enabled: false
  # Let the controller ask a Kustomization or a HelmRelease to reconcile after a settlement. That takes the right to patch them, which is the right to deploy.
  reconcile: false
  # Let an overdue debt stop its Kustomization's other changes.
  overdueStops: false

writeBack:
  # The repositories that pull requests are opened in. Each has `url`, `forge` and `secret`: docs/reference/write-back.md has the other keys.
  repositories: []
  # The private chart repositories and registries that sources use. Each has `url`, `secret` and `plainHTTP`.
  chartRepositories: []

notifications:
  # A Secret whose key `url` is where notifications are posted. Empty means none.
  urlSecret: ""
  # The format of notifications: json or slack.
  format: json

webhook:
  # The number of replicas.
  replicas: 2
  # The port that the API server calls. Private GKE clusters let it reach only 443 and 10250. On Fargate, 10250 is the kubelet's.
  port: 10250
  # The port of the probes.
  healthPort: 8081
  # The port of the metrics.
  metricsPort: 8080
  # For clusters whose API server cannot reach Pods. The kubelet has 10250 there, so set other ports too.
  hostNetwork: false
  # The container's resources.
  resources:
    requests: {cpu: 50m, memory: 96Mi}
    limits: {memory: 512Mi}
  # More variables for the container, such as HTTPS_PROXY.
  env: []
  # More labels for the Pods.
  podLabels: {}
  # Annotations for the Pods.
  podAnnotations: {}
  # The Pods' priority class.
  priorityClassName: ""
  # The Pods' node selector.
  nodeSelector: {}
  # The Pods' tolerations.
  tolerations: []

controller:
  # The number of replicas. One leads.
  replicas: 1
  # The container's resources. Rendering a chart for a write-back needs the most.
  resources:
    requests: {cpu: 20m, memory: 96Mi}
    limits: {memory: 1Gi}
  # More variables for the container, such as HTTPS_PROXY.
  env: []
  # More labels for the Pods.
  podLabels: {}
  # Annotations for the Pods.
  podAnnotations: {}
  # The Pods' priority class.
  priorityClassName: ""
  # The Pods' node selector.
  nodeSelector: {}
  # The Pods' tolerations.
  tolerations: []

monitoring:
  # Creates a ServiceMonitor for the Prometheus Operator.
  serviceMonitor: false
  # Creates a PrometheusRule with glassgate's alerts.
  alerts: false
  # Creates a ConfigMap with the dashboard, labelled for Grafana's sidecar.
  dashboard: false
  # Labels for those three, such as the one that your Prometheus selects by.
  labels: {}
  # The address of a copy of docs/runbooks.md, which each alert links to.
  runbookURL: https://github.com/glassgate/glassgate/blob/main/docs/runbooks.md

guard:
  # Run the gate's rules at admission, on every update and deletion of a CRD.
  enabled: false
  # enforce denies what the rules block. warn only warns.
  mode: enforce
  # Deny a change that could not be checked in time, or while the guard is down.
  failClosed: false
  # How long the API server waits for the guard, from 3 to 30.
  timeoutSeconds: 10
  # The API groups whose objects the guard may list, beside those that the view role covers.
  apiGroups: []
  # The hooks' service accounts that may store receipts, each as NAMESPACE/NAME.
  receiptWriters: [glassgate-hooks/glassgate-compat]
  # A ConfigMap with more rules, as the gate's --policy takes them.
  policyConfigMap: ""
  # A ConfigMap whose key `config.yaml` holds the gate's waivers and severities.
  configMap: ""
  # The number of replicas.
  replicas: 2
  # The port that the API server calls. 0 means webhook.port.
  port: 0
  # The port of the probes.
  healthPort: 8081
  # The port of the metrics.
  metricsPort: 8080
  # As webhook.hostNetwork. Give the guard three ports of its own, so that both fit on one node.
  hostNetwork: false
  # The container's resources.
  resources:
    requests: {cpu: 50m, memory: 96Mi}
    limits: {memory: 512Mi}
  # More variables for the container, such as HTTPS_PROXY.
  env: []
  # More labels for the Pods.
  podLabels: {}
  # Annotations for the Pods.
  podAnnotations: {}
  # The Pods' priority class.
  priorityClassName: ""
  # The Pods' node selector.
  nodeSelector: {}
  # The Pods' tolerations.
  tolerations: []
