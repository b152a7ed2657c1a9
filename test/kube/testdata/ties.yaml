# Patterns as in patterns.yaml. Each value is valid by itself, so the API server
# refuses one of these only because of fields that do not go together.
parts:
  - &app {name: app, image: app}
  - &pod {containers: [*app]}
  - &labelled {metadata: {labels: {app: web}}, spec: *pod}
  - &workload {selector: {matchLabels: {app: web}}, template: *labelled}
  - &deployment {apiVersion: apps/v1, kind: Deployment}
  - &few {ONE: [0, 1]}
  - &job
    completionMode~: Indexed
    completions~: 2
    parallelism: 1
    backoffLimitPerIndex~: 1
    maxFailedIndexes~: {ONE: [1, 3]}
    template: {spec: {<<: *pod, restartPolicy: Never}}

# A pattern with no kind is the spec of a Deployment's Pods.
patterns:
  variables: {containers: [{<<: *app, env: [{name: A, value~: a, valueFrom~: {secretKeyRef~: {name: s, key: k}, configMapKeyRef~: {name: c, key: k}}}]}]}
  handlers: {containers: [{<<: *app, readinessProbe: {exec~: {command: [a]}, httpGet~: {port: 1}}, lifecycle~: {preStop: {exec~: {command: [a]}, sleep~: {seconds: 1}}}}]}
  resources: {containers: [{<<: *app, resources: {requests: {memory~: {ONE: [1Gi, 2Gi]}, example.com/gpu~: 1}, limits: {memory~: 1536Mi, example.com/gpu~: {ONE: [1, 2]}}}}]}
  claims: {resourceClaims~: [{name: gpu, resourceClaimName: a}], containers: [{<<: *app, resources~: {claims: [{name: gpu}]}}]}
  volumes: {volumes~: [{name: v, emptyDir~: {}, secret~: {secretName: s}}], containers: [{<<: *app, volumeMounts~: [{name: v, mountPath: /v, subPath~: a, subPathExpr~: b}]}]}
  mounts:
    volumes: [{name: v}]
    containers:
      - <<: *app
        securityContext~: {privileged: true}
        volumeMounts: [{name: v, mountPath: /v, readOnly~: true, recursiveReadOnly~: Enabled, mountPropagation~: {ONE: [None, Bidirectional]}}]
  privileges: {containers: [{<<: *app, securityContext: {privileged~: true, allowPrivilegeEscalation~: false, capabilities~: {add: [CAP_SYS_ADMIN]}}}]}
  profiles: {<<: *pod, securityContext: {seccompProfile: {type: {ONE: [Localhost, RuntimeDefault]}, localhostProfile~: a}}}
  tolerations: {<<: *pod, tolerations: [{key~: a, operator~: Exists, value~: b, effect~: NoExecute, tolerationSeconds~: 1}]}
  spread:
    <<: *pod
    topologySpreadConstraints: [{topologyKey: a, maxSkew: 1, whenUnsatisfiable: {ONE: [DoNotSchedule, ScheduleAnyway]}, minDomains~: 2, matchLabelKeys~: [b], labelSelector~: {}}]
  sidecars: {<<: *pod, initContainers: [{name: {ONE: [app, side, other]}, image: a, restartPolicy~: Always, startupProbe~: {exec: {command: [a]}}}]}
  host: {<<: *pod, hostPID~: true, shareProcessNamespace~: true, hostUsers~: false}
  dns: {<<: *pod, dnsPolicy~: None, dnsConfig~: {nameservers~: [192.0.2.1]}}
  ports: {hostNetwork~: true, containers: [{<<: *app, ports: [{containerPort: 80, name~: a, hostPort~: {ONE: [80, 90]}}, {containerPort: 81, name~: a}]}]}

  strategy: {<<: *deployment, spec: {<<: *workload, strategy: {type~: Recreate, rollingUpdate~: {maxSurge~: *few, maxUnavailable~: *few}}}}
  deadline: {<<: *deployment, spec: {<<: *workload, minReadySeconds~: {ONE: [10, 700]}, progressDeadlineSeconds~: {ONE: [10, 800]}}}
  selector: {<<: *deployment, spec: {selector: {matchLabels: {app: web, tier~: a}}, template: {<<: *labelled, metadata: {labels: {app: web, tier~: {ONE: [a, b]}}}}}}
  DaemonSet: {apiVersion: apps/v1, kind: DaemonSet, spec: {<<: *workload, updateStrategy: {rollingUpdate: {maxSurge~: *few, maxUnavailable~: *few}}}}
  StatefulSet: {apiVersion: apps/v1, kind: StatefulSet, spec: {<<: *workload, updateStrategy: {type~: OnDelete, rollingUpdate~: {partition: 1}}}}
  Job: {apiVersion: batch/v1, kind: Job, spec: *job}
  CronJob:
    apiVersion: batch/v1
    kind: CronJob
    spec:
      schedule: "0 0 1 1 *"
      jobTemplate:
        spec:
          podFailurePolicy~: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}
          podReplacementPolicy~: {ONE: [Failed, TerminatingOrFailed]}
          template: {spec: {<<: *pod, restartPolicy: {ONE: [Never, OnFailure]}}}
  exposure:
    apiVersion: v1
    kind: Service
    spec: {type: {ONE: [ClusterIP, NodePort, LoadBalancer]}, ports: [{port: 80, nodePort~: 30999}], externalTrafficPolicy~: Local, clusterIP~: {ONE: ["", None]}}
  balancer:
    apiVersion: v1
    kind: Service
    spec: {type: {ONE: [NodePort, LoadBalancer]}, ports: [{port: 80}], externalTrafficPolicy~: Local, healthCheckNodePort~: 30998, loadBalancerSourceRanges~: [10.0.0.0/8]}
  names: {apiVersion: v1, kind: Service, spec: {ports~: {SOME: [{port: 80, name~: a}, {port: 81, name~: {ONE: [a, b]}}]}, type~: ExternalName, externalName~: db.example.com}}
  PodDisruptionBudget: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable~: 1, maxUnavailable~: 1}}
  HorizontalPodAutoscaler:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas~: {ONE: [3, 5]}, maxReplicas: {ONE: [3, 9]}}
  Ingress:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    spec: {rules~: [{host: a.example.com}], defaultBackend~: {service: {name: web, port: {ONE: [{number: 80}, {number: 80, name: http}]}}, resource~: {kind: K, name: r}}}
  ConfigMap: {apiVersion: v1, kind: ConfigMap, data~: {a: b}, binaryData~: {a: Yg==}}
  Secret: {apiVersion: v1, kind: Secret, type~: kubernetes.io/tls, data: {tls.crt~: YQ==, tls.key~: YQ==}}
