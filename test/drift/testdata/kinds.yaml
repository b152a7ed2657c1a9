# As charts write them: full of empty values, and leaving defaults out.
apiVersion: v1
kind: Service
metadata: {name: db, annotations: {}, creationTimestamp: null}
spec:
  type: NodePort
  clusterIP: ""
  publishNotReadyAddresses: false
  selector: {app: db}
  ports: [{name: a, port: 53, nodePort: null}, {name: b, port: 53, protocol: UDP, targetPort: dns}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 0
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      serviceAccountName: db
      nodeSelector: {}
      tolerations: []
      securityContext: {}
      volumes: [{name: s, secret: {secretName: s}}, {name: e, emptyDir: {sizeLimit: 2048Mi}}, {name: h, hostPath: {path: /x}}]
      containers:
        - name: db
          image: db
          imagePullPolicy: ""
          env: [{name: EMPTY, value: ""}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          volumeMounts: [{name: s, mountPath: /s, readOnly: false}]
          readinessProbe: {httpGet: {port: 80}, initialDelaySeconds: 0}
          resources: {requests: {cpu: 1000m, memory: 1073741824}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 0.5Gi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec: {schedule: "0 0 1 1 *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: bare}
spec: {containers: [{name: a, image: "a:1", resources: {limits: {cpu: 1}}}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota}
spec: {hard: {configmaps: 1000}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: db}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata: {name: encoded}
data: {a: YQ==, empty: "", wrapped: "YWJj\nZGVm\n"}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: db}
spec: {podSelector: {}, ingress: [{ports: [{port: 53}], from: [{namespaceSelector: {}}]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: db}
roleRef: {kind: ClusterRole, name: view, apiGroup: ""}
subjects: [{kind: User, name: a}, {kind: ServiceAccount, name: db, apiGroup: ""}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: UNIQUE}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: db}
spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}, behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: UNIQUE}
webhooks:
  - name: none.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://127.0.0.1:1"}
    rules: [{apiGroups: [none.example.com], apiVersions: [v1], resources: [nothings], operations: [CREATE]}]
---
apiVersion: v1
kind: Namespace
metadata: {name: UNIQUE-other}
