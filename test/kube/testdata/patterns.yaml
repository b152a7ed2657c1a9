# Patterns of manifests. A key that ends in ~ is there half of the time, ONE picks
# one of its values, and SOME gives one or more of them in any order.
parts:
  - &bool {ONE: [true, false]}
  - &count {ONE: [0, 1, 3]}
  - &cpu {ONE: [0, 0.5, 1, 1000m, "0.0001", 250m]}
  - &size {ONE: [1024Mi, 0.5Gi, 1073741824, 1e9, 1500M]}
  - &entries {a~: {ONE: [one, two, ""]}, b~: {ONE: [one, two]}}
  - &metadata {labels~: *entries, annotations~: *entries}
  - &selector {matchLabels~: *entries, matchExpressions~: {ONE: [[], [{key: a, operator: Exists, values~: []}]]}}
  - &protocol {ONE: [TCP, UDP]}
  - &probe
    ONE:
      - {httpGet: {port: {ONE: [80, http]}, path~: {ONE: ["", /ok]}, scheme~: HTTPS}, timeoutSeconds~: *count, initialDelaySeconds~: *count}
      - {grpc: {port: 80, service~: health}, periodSeconds~: *count, failureThreshold~: *count}
  - &container
    name: app
    image: {ONE: [app, "app:1", "app:latest", "r.test:5000/app", "app@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"]}
    imagePullPolicy~: {ONE: ["", Never]}
    args~: {ONE: [[], {SOME: [--a, --b]}]}
    tty~: *bool
    env~:
      SOME:
        - {name: A, value~: {ONE: ["", a]}}
        - {name: B, value: b}
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor~: {ONE: [1m, 1]}}}}
    ports~: {SOME: [{containerPort: 80, name~: http}, {containerPort: 53, protocol~: *protocol}]}
    resources~: {limits~: {cpu~: {ONE: [2, 2000m]}, memory~: {ONE: [4096Mi, 2.5Gi]}}, requests~: {cpu~: *cpu, memory~: *size}}
    securityContext~: {allowPrivilegeEscalation~: *bool, runAsUser~: *count, capabilities~: {drop~: {ONE: [[], [ALL]]}}}
    readinessProbe~: {httpGet: {port: {ONE: [80, http]}, path~: {ONE: ["", /ok]}}, timeoutSeconds~: *count}
  - &pod
    containers: {ONE: [[*container], [*container, {name: side, image: "side:1", stdin~: *bool}]]}
    initContainers~: {SOME: [{name: one, image: one}, {name: two, image: "two:2"}]}
    hostNetwork~: *bool
    dnsPolicy~: {ONE: ["", Default]}
    nodeSelector~: *entries
    terminationGracePeriodSeconds~: *count
    securityContext~: {fsGroup~: *count}
    tolerations~: {ONE: [[], {SOME: [{operator: Exists}, {key: spot, value~: ""}]}]}
    volumes~:
      SOME:
        - {name: bare}
        - {name: empty, emptyDir: {sizeLimit~: *size, medium~: ""}}
        - {name: host, hostPath: {path: /x, type~: Directory}}
        - {name: secret, secret: {secretName: s, defaultMode~: 256, optional~: *bool}}
        - {name: config, configMap: {name: c, items~: []}}
        - {name: down, downwardAPI: {}}
        - {name: token, projected: {sources: [{serviceAccountToken: {path: t}}]}}
        - {name: claim, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: *size}}}}}}
  - &workload
    selector: {matchLabels: {app: web}}
    minReadySeconds~: *count
    template:
      metadata: {labels: {app: web, a~: one}, annotations~: *entries}
      spec: {<<: *pod, serviceAccountName~: {ONE: ["", web]}}
  - &job
    parallelism~: *count
    completions~: *count
    backoffLimit~: *count
    suspend~: *bool
    podFailurePolicy~: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}
    template: {metadata~: *metadata, spec: {<<: *pod, restartPolicy: Never}}
  - &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: *size}}, volumeMode~: Block, storageClassName~: {ONE: ["", fast]}}
  - &rules {ONE: [[], [{apiGroups: [""], resources: [pods], verbs: {SOME: [get, list]}, resourceNames~: []}]]}
  - &subjects {SOME: [{kind: User, name: a}, {kind: Group, name: b, apiGroup~: ""}, {kind: ServiceAccount, name: c, namespace: d, apiGroup~: ""}]}
  - &rule {apiGroups: [none.example.com], apiVersions: [v1], resources: [nones], operations: [CREATE], scope~: Cluster}
  - &webhook
    name: none.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: none, namespace: none, port~: 8443}, caBundle~: ""}
    rules~: [*rule]
    failurePolicy~: Ignore
    matchPolicy~: Exact
    timeoutSeconds~: 3
    namespaceSelector~: *selector
  - &scaling {stabilizationWindowSeconds~: *count, selectPolicy~: Min, policies~: [{type: Pods, value: 1, periodSeconds: 60}]}
  - &peers {ONE: [[], {SOME: [{namespaceSelector: *selector, podSelector~: *selector}, {ipBlock: {cidr: 10.0.0.0/8, except~: []}}]}]}
  - &ports {SOME: [{name: a, port: 80, targetPort~: {ONE: [0, 8080, http]}}, {name: b, port: 53, protocol~: *protocol}]}
  - &service {selector~: *entries, ports: *ports, sessionAffinity~: {ONE: [None, ClientIP]}, publishNotReadyAddresses~: *bool, ipFamilyPolicy~: PreferDualStack}

patterns:
  Pod:
    apiVersion: v1
    kind: Pod
    metadata: *metadata
    spec: {<<: *pod, enableServiceLinks~: *bool, containers: [{<<: *container, livenessProbe~: *probe, lifecycle~: {preStop: {httpGet: {port: 80}}}}]}
  PodTemplate: {apiVersion: v1, kind: PodTemplate, template: {spec: {<<: *pod, serviceAccount~: old, serviceAccountName~: new}}}
  ReplicationController:
    apiVersion: v1
    kind: ReplicationController
    metadata: *metadata
    spec: {replicas~: *count, template: {metadata: {labels: {app: web}}, spec: *pod}}
  Deployment:
    apiVersion: apps/v1
    kind: Deployment
    metadata: *metadata
    spec:
      <<: *workload
      replicas~: *count
      paused~: *bool
      strategy~: {ONE: [{}, {type: Recreate}, {type~: RollingUpdate, rollingUpdate~: {maxSurge~: {ONE: [0, 2, 50%]}}}]}
  ReplicaSet: {apiVersion: apps/v1, kind: ReplicaSet, spec: {<<: *workload, replicas~: *count}}
  DaemonSet:
    apiVersion: apps/v1
    kind: DaemonSet
    spec: {<<: *workload, updateStrategy~: {type~: {ONE: [OnDelete, RollingUpdate]}, rollingUpdate~: {maxUnavailable~: 2}}}
  StatefulSet:
    apiVersion: apps/v1
    kind: StatefulSet
    spec:
      <<: *workload
      serviceName~: web
      podManagementPolicy~: Parallel
      updateStrategy~: {ONE: [{type: OnDelete}, {type~: RollingUpdate, rollingUpdate~: {partition~: *count}}]}
      persistentVolumeClaimRetentionPolicy~: {whenScaled~: Delete}
      volumeClaimTemplates~: [{metadata: {name: data}, spec: *claim}]
  Job: {apiVersion: batch/v1, kind: Job, metadata: *metadata, spec: *job}
  CronJob:
    apiVersion: batch/v1
    kind: CronJob
    spec: {schedule: "0 0 1 1 *", suspend~: *bool, failedJobsHistoryLimit~: *count, jobTemplate: {metadata~: *metadata, spec: *job}}
  Service:
    apiVersion: v1
    kind: Service
    metadata: *metadata
    spec:
      ONE:
        - {<<: *service, type~: ClusterIP, clusterIP~: ""}
        - {<<: *service, externalIPs~: [192.0.2.1], clusterIP~: None}
        - {<<: *service, type: NodePort, externalTrafficPolicy~: Local}
        - {<<: *service, type: LoadBalancer, externalTrafficPolicy~: Local}
        - {type: ExternalName, externalName: db.example.com}
  Endpoints: {apiVersion: v1, kind: Endpoints, subsets~: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 80, protocol~: *protocol}]}]}
  EndpointSlice:
    apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    addressType: IPv4
    endpoints~: {ONE: [[], [{addresses: [192.0.2.1], conditions~: {ready~: *bool}}]]}
    ports~: [{port: 80, name~: http, protocol~: *protocol}]
  ConfigMap: {apiVersion: v1, kind: ConfigMap, metadata: *metadata, data~: *entries, binaryData~: {c~: "YWJj\nZGVm"}, immutable~: false}
  Secret: {apiVersion: v1, kind: Secret, metadata: *metadata, data~: {a~: YQ==, c~: ""}, stringData~: *entries, type~: Opaque}
  ServiceAccount: {apiVersion: v1, kind: ServiceAccount, automountServiceAccountToken~: *bool, imagePullSecrets~: {ONE: [[], [{name: a}]]}}
  Namespace: {apiVersion: v1, kind: Namespace, metadata: *metadata, spec~: {}}
  ResourceQuota: {apiVersion: v1, kind: ResourceQuota, spec~: {hard~: {cpu~: *cpu, configmaps~: 1000}}}
  LimitRange:
    apiVersion: v1
    kind: LimitRange
    spec: {limits: {SOME: [{type: Container, max~: {cpu: 4}, default~: {cpu~: 2, memory~: *size}, min~: {cpu: 0.1}}, {type: Pod, max~: {cpu: 8}}]}}
  PersistentVolumeClaim:
    apiVersion: v1
    kind: PersistentVolumeClaim
    spec: {<<: *claim, dataSource~: {kind: PersistentVolumeClaim, name: other}}
  PersistentVolume:
    apiVersion: v1
    kind: PersistentVolume
    spec: {accessModes: [ReadWriteOnce], capacity: {storage: *size}, csi: {driver: d, volumeHandle: h, readOnly~: *bool}, persistentVolumeReclaimPolicy~: Delete}
  HorizontalPodAutoscaler:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      minReplicas~: 2
      maxReplicas: {ONE: [3, 9]}
      metrics~: {ONE: [[], [{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: *size}}}]]}
      behavior~: {scaleUp~: *scaling, scaleDown~: *scaling}
  HorizontalPodAutoscalerV1:
    apiVersion: autoscaling/v1
    kind: HorizontalPodAutoscaler
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3, targetCPUUtilizationPercentage~: 50}
  PodDisruptionBudget: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {selector~: *selector, minAvailable~: {ONE: [0, 1, 50%]}}}
  NetworkPolicy:
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    spec:
      podSelector~: *selector
      policyTypes~: {ONE: [[], {SOME: [Ingress, Egress]}]}
      ingress~: {ONE: [[], [{from~: *peers, ports~: [{port~: 53, protocol~: *protocol}]}]]}
      egress~: {ONE: [[], [{to~: *peers}]]}
  Ingress:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    spec:
      tls~: {ONE: [[], [{}]]}
      rules: [{host~: a.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {ONE: [{number: 80}, {name: http}]}}}}]}}]
  IngressClass: {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/c, parameters~: {kind: K, name: p}}}
  Role: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules~: *rules}
  ClusterRole: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules~: *rules}
  RoleBinding: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: a, apiGroup~: ""}, subjects~: *subjects}
  ClusterRoleBinding: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: a}, subjects~: *subjects}
  StorageClass: {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: p, parameters~: *entries, reclaimPolicy~: Retain, allowVolumeExpansion~: *bool}
  CSIDriver: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {attachRequired~: *bool, volumeLifecycleModes~: {ONE: [[], [Ephemeral]]}}}
  PriorityClass: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value~: *count, globalDefault~: false, preemptionPolicy~: Never}
  RuntimeClass: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: h, overhead~: {podFixed~: {cpu: *cpu}}}
  Lease: {apiVersion: coordination.k8s.io/v1, kind: Lease, spec~: {holderIdentity~: "", leaseTransitions~: *count}}
  ValidatingWebhookConfiguration: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, webhooks: [*webhook]}
  MutatingWebhookConfiguration:
    apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingWebhookConfiguration
    webhooks: [{<<: *webhook, reinvocationPolicy~: IfNeeded}]
  ValidatingAdmissionPolicy:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    spec: {matchConstraints: {resourceRules: [*rule], objectSelector~: *selector}, validations: [{expression: "true", message~: ""}], failurePolicy~: Ignore}
  ValidatingAdmissionPolicyBinding:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    spec: {policyName: none, validationActions: [Audit], matchResources~: {namespaceSelector~: *selector}}
  APIService:
    apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {name: v1.none.example.com}
    spec: {group: none.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service~: {name: none, namespace: none}, insecureSkipTLSVerify~: false}
  FlowSchema: {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, spec: {priorityLevelConfiguration: {name: none}, matchingPrecedence~: {ONE: [0, 500]}}}
  PriorityLevelConfiguration:
    apiVersion: flowcontrol.apiserver.k8s.io/v1
    kind: PriorityLevelConfiguration
    spec: {type: Limited, limited: {lendablePercent~: *count, limitResponse: {ONE: [{type: Reject}, {type: Queue, queuing: {queues~: 32}}]}}}
  CustomResourceDefinition:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: things.example.com}
    spec:
      group: example.com
      scope: Cluster
      names: {kind: Thing, plural: things, singular~: one, shortNames~: []}
      preserveUnknownFields~: false
      conversion~: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: none, namespace: none}}}}
      versions:
        - name: v1
          served~: *bool
          storage: true
          subresources~: {status~: {}}
          schema:
            openAPIV3Schema:
              type: object
              required~: []
              properties~:
                flag~: {type: boolean, default~: *bool, nullable~: *bool}
                list~: {type: array, minItems~: *count, items: {type: string, description~: ""}}
                map~: {type: object, default~: {}, additionalProperties: {type: number, maximum~: 1.5, exclusiveMinimum~: false}}
  Widget:
    apiVersion: example.com/v1
    kind: Widget
    metadata: *metadata
    spec:
      min~: {ONE: [0, 1, 2, 6]}
      max~: {ONE: [2, 5, 7, 8, 9, 10]}
      description~: {ONE: ["", text]}
      size~: {ONE: [1, 1000m]}
      automated~: {prune~: *bool}
      retry~: {limit~: *count}
      selector~: *entries
      pools~: {a~: {size~: *count}, b~: {spot~: *bool}}
      tags~: {ONE: [[], {SOME: [a, b, c]}]}
      routes~: {ONE: [[], {SOME: [{to: a, weight~: *count}, {to: b}]}]}
      values~: {any~: *entries, list~: {SOME: [1, 2]}}
      embedded~: {apiVersion: v1, kind: ConfigMap, metadata~: {name: a, labels~: *entries}, data~: *entries}
      backends~: {SOME: [{zone: a, drain~: *bool}, {zone: a, slot: 1}, {zone: b, slot~: *count}]}
