apiVersion: v1
items:
- apiVersion: glassgate.dev/v1alpha1
  kind: Emergency
  metadata:
    creationTimestamp: "2026-12-27T00:03:14Z"
    generation: 2
    labels:
      glassgate.dev/object: e07127bb08b13a72225ca151907f5602
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:end: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:version: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:start: {}
      manager: kubectl-glassgate
      operation: Update
      time: "2026-12-27T00:03:34Z"
    name: namespace-shop-95d6e35fb8996fe7
    namespace: shop
    resourceVersion: "537"
    uid: a386e7ca-5686-488d-b2ce-a0920ee4f994
  spec:
    end: "2026-12-27T00:03:34Z"
    object:
      kind: Namespace
      name: shop
      version: v1
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    start: "2026-12-27T00:03:14Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored"}'
    creationTimestamp: "2026-12-27T00:03:27Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: 02d8dcf0c673aefe7cc415d80c9af84f
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:27Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:27Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:28Z"
    name: configmap-created-02d8dcf0c673-7584c1ddbca9fcf6
    resourceVersion: "476"
    uid: 2c4ee6be-75b2-4df4-94de-075fad19e507
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - new: safe
      operation: Create
      path: data.mode
    object:
      kind: ConfigMap
      name: created
      namespace: shop
      version: v1
    operation: Create
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    time: "2026-12-27T00:03:27.921263Z"
    uid: a0becc66-39bc-4947-9113-b92dc38ce469
  status:
    outcome: Stored
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored"}'
    creationTimestamp: "2026-12-27T00:03:28Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: a2eaad37c58fb463055c6fc943b40cc6
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:28Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:28Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:28Z"
    name: configmap-deleted-a2eaad37c58f-dbf40687ae3777d1
    resourceVersion: "485"
    uid: d27f2e7d-d6d7-4220-89ef-f50f79c452f4
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - old: normal
      operation: Delete
      path: data.mode
    object:
      kind: ConfigMap
      name: deleted
      namespace: shop
      version: v1
    operation: Delete
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "477"
    time: "2026-12-27T00:03:28.867498Z"
    uid: 426eeca8-d015-4864-a67c-f979bfb4fb8e
  status:
    outcome: Stored
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored","settlement":{"resolution":"Discarded","time":"2026-12-27T00:03:30Z","by":"oncall","note":"not
        needed"}}'
    creationTimestamp: "2026-12-27T00:03:29Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: 21106485c99e9050df6e535768c7048b
      glassgate.dev/settled: Discarded
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:29Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
          f:labels:
            f:glassgate.dev/settled: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:30Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
          f:settlement:
            .: {}
            f:by: {}
            f:note: {}
            f:resolution: {}
            f:time: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:30Z"
    name: configmap-discarded-21106485c99e-cec334e4ed31db45
    resourceVersion: "500"
    uid: 9a763655-43c2-4f50-af5c-a1b1b79e3812
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - new: safe
      old: normal
      operation: Update
      path: data.mode
    object:
      kind: ConfigMap
      name: discarded
      namespace: shop
      version: v1
    operation: Update
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "486"
    time: "2026-12-27T00:03:29.771401Z"
    uid: f8d0eb34-089d-4c2c-8d21-3dfef010531d
  status:
    outcome: Stored
    settlement:
      by: oncall
      note: not needed
      resolution: Discarded
      time: "2026-12-27T00:03:30Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored"}'
    creationTimestamp: "2026-12-27T00:03:27Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: 63f517c1be3a8e04ae475e8819d1cb45
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:27Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:27Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:27Z"
    name: configmap-large-63f517c1be3a-8e1c7440dda39de1
    resourceVersion: "468"
    uid: 3ec6d1d3-d0c2-47e1-ba23-b77e1d1297c2
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - newDigest: sha256:8aa3719f7ae8affb8143c9de0a0eb974b0e74a090faa80bebcee3dc213c66858
      oldDigest: sha256:0738c1686c9bcf1bb0e3dbbaf389fd30dbaeca0d27d8ec32ab18dc1c1f9881cf
      operation: Update
      path: data.mode
    object:
      kind: ConfigMap
      name: large
      namespace: shop
      version: v1
    operation: Update
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "461"
    time: "2026-12-27T00:03:27.183896Z"
    uid: 83d977d7-d3d9-48b1-8d32-5e4deb6cd013
  status:
    outcome: Stored
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored"}'
    creationTimestamp: "2026-12-27T00:03:32Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: a101efa43e67354a081650a6c141811a
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:32Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:32Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:32Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:hold:
            .: {}
            f:count: {}
            f:lastTime: {}
      manager: glassgate
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:34Z"
    name: configmap-reopened-a101efa43e67-34ac8656f13b475f
    resourceVersion: "534"
    uid: a78c2adf-df22-4fda-afac-062651f3fda9
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - new: safer
      old: normal
      operation: Update
      path: data.mode
    object:
      kind: ConfigMap
      name: reopened
      namespace: shop
      version: v1
    operation: Update
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "511"
    time: "2026-12-27T00:03:32.300556Z"
    uid: f2227c0a-1ca8-4833-99f2-8633c7f86351
  status:
    hold:
      count: 2
      lastTime: "2026-12-27T00:03:34Z"
    outcome: Stored
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored","settlement":{"resolution":"Reverted","time":"2026-12-27T00:03:31Z","by":"oncall"}}'
    creationTimestamp: "2026-12-27T00:03:31Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: a101efa43e67354a081650a6c141811a
      glassgate.dev/settled: Reverted
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:31Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
          f:labels:
            f:glassgate.dev/settled: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:31Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
          f:settlement:
            .: {}
            f:by: {}
            f:resolution: {}
            f:time: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:31Z"
    name: configmap-reopened-a101efa43e67-709d7edf832d474d
    resourceVersion: "518"
    uid: c6d17034-f991-4036-89da-c8e65244a5fc
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - new: safe
      old: normal
      operation: Update
      path: data.mode
    object:
      kind: ConfigMap
      name: reopened
      namespace: shop
      version: v1
    operation: Update
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "502"
    time: "2026-12-27T00:03:31.147770Z"
    uid: f2227c0a-1ca8-4833-99f2-8633c7f86351
  status:
    outcome: Stored
    settlement:
      by: oncall
      resolution: Reverted
      time: "2026-12-27T00:03:31Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored","settlement":{"resolution":"Reverted","time":"2026-12-27T00:03:31Z","by":"oncall"}}'
    creationTimestamp: "2026-12-27T00:03:31Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: a101efa43e67354a081650a6c141811a
      glassgate.dev/settled: Reverted
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:31Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
          f:labels:
            f:glassgate.dev/settled: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:31Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
          f:settlement:
            .: {}
            f:by: {}
            f:resolution: {}
            f:time: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:31Z"
    name: configmap-reopened-a101efa43e67-8d27b0897062a05f
    resourceVersion: "517"
    uid: 303130b8-912d-4345-b947-12ea2f50eb49
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - new: normal
      old: safe
      operation: Update
      path: data.mode
    object:
      kind: ConfigMap
      name: reopened
      namespace: shop
      version: v1
    operation: Update
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "504"
    time: "2026-12-27T00:03:31.780928Z"
    uid: f2227c0a-1ca8-4833-99f2-8633c7f86351
  status:
    outcome: Stored
    settlement:
      by: oncall
      resolution: Reverted
      time: "2026-12-27T00:03:31Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored"}'
    creationTimestamp: "2026-12-27T00:03:17Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: a8573f58ccb16bfa6c69bb37220e67c2
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:subresource: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:17Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:17Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:17Z"
    name: deployment-drifted-a8573f58ccb1-9946394baa97ed3b
    resourceVersion: "396"
    uid: 41ebb521-840b-401a-ab55-9f35c42f1abb
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - new: 8
      old: 4
      operation: Update
      path: spec.replicas
    object:
      apiGroup: apps
      kind: Deployment
      name: drifted
      namespace: shop
      version: v1
    operation: Update
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "389"
    subresource: scale
    time: "2026-12-27T00:03:17.756017Z"
    uid: 2cdd3620-d007-4a3c-bfcc-acd994610416
  status:
    outcome: Stored
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored"}'
    creationTimestamp: "2026-12-27T00:03:18Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: fa5dfd53218087f6c07d8645a1511117
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:18Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:18Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:18Z"
    name: deployment-items-fa5dfd532180-9848d60c1194668c
    resourceVersion: "409"
    uid: 1b1172fe-2abd-46ba-a34f-fe40d3ca484f
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - index: 0
      old:
        name: A
        value: a
      operation: Delete
      path: spec.template.spec.containers[name=app].env[name=A]
    - new: fixed
      old: b
      operation: Update
      path: spec.template.spec.containers[name=app].env[name=B].value
    - index: 2
      new:
        name: D
        value: added
      operation: Create
      path: spec.template.spec.containers[name=app].env[name=D]
    object:
      apiGroup: apps
      kind: Deployment
      name: items
      namespace: shop
      version: v1
    operation: Update
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "400"
    time: "2026-12-27T00:03:18.701919Z"
    uid: 41e81f77-5015-4ee5-865a-480837c99cc9
  status:
    outcome: Stored
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored"}'
    creationTimestamp: "2026-12-27T00:03:20Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: e83af46561221a6926c1e92df986d392
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:20Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:21Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:hold:
            .: {}
            f:count: {}
            f:lastTime: {}
      manager: glassgate
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:22Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
          f:parts: {}
          f:released:
            .: {}
            v:"spec.minReadySeconds": {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:24Z"
    name: deployment-partly-released-e83af4656122-7448de1223293921
    resourceVersion: "448"
    uid: c64ddf78-842a-4dec-9900-0cee32e0517a
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - new: 30
      old: 1
      operation: Update
      path: spec.minReadySeconds
    - new: 5
      old: 2
      operation: Update
      path: spec.replicas
    object:
      apiGroup: apps
      kind: Deployment
      name: partly-released
      namespace: shop
      version: v1
    operation: Update
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "430"
    time: "2026-12-27T00:03:20.905640Z"
    uid: 34ffb76b-97b6-4f15-9617-cac6c393da0d
  status:
    hold:
      count: 1
      lastTime: "2026-12-27T00:03:22Z"
    outcome: Stored
    parts:
    - note: Something else set another value.
      paths:
      - spec.minReadySeconds
      resolution: Superseded
      time: "2026-12-27T00:03:24Z"
    released:
    - spec.minReadySeconds
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored"}'
    creationTimestamp: "2026-12-27T00:03:19Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: fb336154c198cb583b151d30211ac075
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:19Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:20Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:20Z"
    name: deployment-recreated-fb336154c198-6f62c609146acd13
    resourceVersion: "427"
    uid: f31e233c-c2b3-451e-93d6-7ce072168885
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - new:
        minReadySeconds: 1
        paused: true
        progressDeadlineSeconds: 600
        replicas: 2
        revisionHistoryLimit: 10
        selector:
          matchLabels:
            app: recreated
        strategy:
          rollingUpdate:
            maxSurge: 25%
            maxUnavailable: 25%
          type: RollingUpdate
        template:
          metadata:
            labels:
              app: recreated
          spec:
            containers:
            - env:
              - name: A
                value: a
              - name: B
                value: b
              - name: C
                value: c
              image: shop:2
              imagePullPolicy: IfNotPresent
              name: app
              resources: {}
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
            dnsPolicy: ClusterFirst
            restartPolicy: Always
            schedulerName: default-scheduler
            securityContext: {}
            terminationGracePeriodSeconds: 30
      operation: Create
      path: spec
    object:
      apiGroup: apps
      kind: Deployment
      name: recreated
      namespace: shop
      version: v1
    operation: Create
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    time: "2026-12-27T00:03:19.981864Z"
    uid: de3ad807-2522-46b4-9907-63342e76dca9
  status:
    outcome: Stored
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored"}'
    creationTimestamp: "2026-12-27T00:03:19Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: fb336154c198cb583b151d30211ac075
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:19Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:19Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:19Z"
    name: deployment-recreated-fb336154c198-ce589014aa2fb59d
    resourceVersion: "419"
    uid: e4f1222f-82a2-4061-8e7f-8b6f05917255
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - old:
        minReadySeconds: 1
        paused: true
        progressDeadlineSeconds: 600
        replicas: 2
        revisionHistoryLimit: 10
        selector:
          matchLabels:
            app: recreated
        strategy:
          rollingUpdate:
            maxSurge: 25%
            maxUnavailable: 25%
          type: RollingUpdate
        template:
          metadata:
            labels:
              app: recreated
          spec:
            containers:
            - env:
              - name: A
                value: a
              - name: B
                value: b
              - name: C
                value: c
              image: shop:1
              imagePullPolicy: IfNotPresent
              name: app
              resources: {}
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
            dnsPolicy: ClusterFirst
            restartPolicy: Always
            schedulerName: default-scheduler
            securityContext: {}
            terminationGracePeriodSeconds: 30
      operation: Delete
      path: spec
    object:
      apiGroup: apps
      kind: Deployment
      name: recreated
      namespace: shop
      version: v1
    operation: Delete
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "412"
    time: "2026-12-27T00:03:19.640348Z"
    uid: a952998f-b3b7-44cd-8433-15d6736d80bf
  status:
    outcome: Stored
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored"}'
    creationTimestamp: "2026-12-27T00:03:16Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: a27cc1a5418f379033b7a4c05b3ff1db
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:subresource: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:16Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:16Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:16Z"
    name: deployment-scaled-a27cc1a5418f-419bc05314ee9220
    resourceVersion: "383"
    uid: 0aa60393-12b3-4116-9fd7-4f312e2c5098
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - new: 8
      old: 5
      operation: Update
      path: spec.replicas
    object:
      apiGroup: apps
      kind: Deployment
      name: scaled
      namespace: shop
      version: v1
    operation: Update
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "372"
    subresource: scale
    time: "2026-12-27T00:03:16.527803Z"
    uid: 37db25b3-9de3-46b5-ae09-3a83d5b92948
  status:
    outcome: Stored
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored"}'
    creationTimestamp: "2026-12-27T00:03:16Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: a27cc1a5418f379033b7a4c05b3ff1db
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:subresource: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:16Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:16Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:16Z"
    name: deployment-scaled-a27cc1a5418f-6683b1d275091417
    resourceVersion: "377"
    uid: 06eeaf1f-b789-468e-8d74-e3e12f1d48e6
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - new: 5
      old: 2
      operation: Update
      path: spec.replicas
    object:
      apiGroup: apps
      kind: Deployment
      name: scaled
      namespace: shop
      version: v1
    operation: Update
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "369"
    subresource: scale
    time: "2026-12-27T00:03:16.083670Z"
    uid: 37db25b3-9de3-46b5-ae09-3a83d5b92948
  status:
    outcome: Stored
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Stored"}'
    creationTimestamp: "2026-12-27T00:03:15Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: 9912651434ec8bbaf577e8d378121fc4
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:15Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:15Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:15Z"
    name: deployment-updated-9912651434ec-991409c4e661907e
    resourceVersion: "365"
    uid: 70aee720-81ad-45a4-98e9-8f589e374ed2
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - new: shop:2
      old: shop:1
      operation: Update
      path: spec.template.spec.containers[name=app].image
    object:
      apiGroup: apps
      kind: Deployment
      name: updated
      namespace: shop
      version: v1
    operation: Update
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "358"
    time: "2026-12-27T00:03:15.345544Z"
    uid: f5a95b1a-af56-4e5d-b567-a5f1c2e5b5d0
  status:
    outcome: Stored
- apiVersion: glassgate.dev/v1alpha1
  kind: EmergencyChange
  metadata:
    annotations:
      glassgate.dev/status: '{"outcome":"Unknown"}'
    creationTimestamp: "2026-12-27T00:03:25Z"
    generation: 1
    labels:
      glassgate.dev/namespace: shop
      glassgate.dev/object: c4432d161fab4d2c40d2482fba52cea3
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/namespace: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:emergency: {}
          f:fields: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
          f:operation: {}
          f:person:
            .: {}
            f:extra:
              .: {}
              f:authentication.kubernetes.io/credential-id: {}
            f:groups: {}
            f:name: {}
          f:reason: {}
          f:resourceVersion: {}
          f:time: {}
          f:uid: {}
      manager: glassgate
      operation: Update
      time: "2026-12-27T00:03:25Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:glassgate.dev/status: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:25Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:outcome: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:25Z"
    name: secret-password-c4432d161fab-73bec5859fe45ff2
    resourceVersion: "460"
    uid: 2a7a76a0-d604-4a3e-a0a2-06395b4fb6ec
  spec:
    emergency: namespace-shop-95d6e35fb8996fe7
    fields:
    - operation: Update
      path: data.password
      redacted: true
    object:
      kind: Secret
      name: password
      namespace: shop
      version: v1
    operation: Update
    person:
      extra:
        authentication.kubernetes.io/credential-id:
        - X509SHA256=54f9f944206280f391b966ba601ddfdf98ed251deb142705b350a9f0d2584850
      groups:
      - system:authenticated
      name: oncall
    reason: INC-1 before the upgrade
    resourceVersion: "453"
    time: "2026-12-27T00:03:25.220941Z"
    uid: cd459157-181c-40cc-a8df-31c69f1e6693
  status:
    outcome: Unknown
- apiVersion: glassgate.dev/v1alpha1
  kind: Debt
  metadata:
    creationTimestamp: "2026-12-27T00:03:28Z"
    generation: 1
    labels:
      glassgate.dev/object: 02d8dcf0c673aefe7cc415d80c9af84f
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:28Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"InGit"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Lost"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Overdue"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:deadline: {}
          f:emergencies: {}
          f:fields: {}
          f:lastChange: {}
          f:operation: {}
          f:people: {}
          f:phase: {}
          f:reasons: {}
          f:since: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:28Z"
    name: configmap-created-02d8dcf0c673
    namespace: shop
    resourceVersion: "474"
    uid: 61e664b1-25f6-457e-a270-541cc4a3ba58
  spec:
    object:
      kind: ConfigMap
      name: created
      namespace: shop
      version: v1
  status:
    conditions:
    - lastTransitionTime: "2026-12-27T00:03:27Z"
      message: ""
      reason: WithinDeadline
      status: "False"
      type: Overdue
    - lastTransitionTime: "2026-12-27T00:03:27Z"
      message: ""
      reason: Live
      status: "False"
      type: Lost
    - lastTransitionTime: "2026-12-27T00:03:27Z"
      message: glassgate is not connected to Argo CD, so it cannot see Git. Once Git
        has the change, discard the debt and name the commit.
      reason: ArgoCDNotConfigured
      status: Unknown
      type: InGit
    deadline: "2026-12-28T00:03:27Z"
    emergencies:
    - namespace-shop-95d6e35fb8996fe7
    fields:
    - new: safe
      operation: Create
      path: data.mode
    lastChange: "2026-12-27T00:03:27.921263Z"
    operation: Create
    people:
    - oncall
    phase: Open
    reasons:
    - INC-1 before the upgrade
    since: "2026-12-27T00:03:27Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: Debt
  metadata:
    creationTimestamp: "2026-12-27T00:03:28Z"
    generation: 1
    labels:
      glassgate.dev/object: a2eaad37c58fb463055c6fc943b40cc6
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:28Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"InGit"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Lost"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Overdue"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:deadline: {}
          f:emergencies: {}
          f:fields: {}
          f:lastChange: {}
          f:operation: {}
          f:people: {}
          f:phase: {}
          f:reasons: {}
          f:since: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:28Z"
    name: configmap-deleted-a2eaad37c58f
    namespace: shop
    resourceVersion: "483"
    uid: 9ca42b91-7c9b-48fa-b1d6-68d321cfb3cf
  spec:
    object:
      kind: ConfigMap
      name: deleted
      namespace: shop
      version: v1
  status:
    conditions:
    - lastTransitionTime: "2026-12-27T00:03:28Z"
      message: ""
      reason: WithinDeadline
      status: "False"
      type: Overdue
    - lastTransitionTime: "2026-12-27T00:03:28Z"
      message: ""
      reason: Live
      status: "False"
      type: Lost
    - lastTransitionTime: "2026-12-27T00:03:28Z"
      message: glassgate is not connected to Argo CD, so it cannot see Git. Once Git
        has the change, discard the debt and name the commit.
      reason: ArgoCDNotConfigured
      status: Unknown
      type: InGit
    deadline: "2026-12-28T00:03:28Z"
    emergencies:
    - namespace-shop-95d6e35fb8996fe7
    fields:
    - old: normal
      operation: Delete
      path: data.mode
    lastChange: "2026-12-27T00:03:28.867498Z"
    operation: Delete
    people:
    - oncall
    phase: Open
    reasons:
    - INC-1 before the upgrade
    since: "2026-12-27T00:03:28Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: Debt
  metadata:
    creationTimestamp: "2026-12-27T00:03:29Z"
    generation: 2
    labels:
      glassgate.dev/object: 21106485c99e9050df6e535768c7048b
      glassgate.dev/settled: Discarded
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/object: {}
            f:glassgate.dev/settled: {}
        f:spec:
          .: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:30Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:deadline: {}
          f:emergencies: {}
          f:fields: {}
          f:lastChange: {}
          f:operation: {}
          f:people: {}
          f:phase: {}
          f:reasons: {}
          f:settlement:
            .: {}
            f:by: {}
            f:note: {}
            f:resolution: {}
            f:time: {}
          f:since: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:30Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:discard:
            .: {}
            f:by: {}
            f:reason: {}
      manager: kubectl-glassgate
      operation: Update
      time: "2026-12-27T00:03:30Z"
    name: configmap-discarded-21106485c99e
    namespace: shop
    resourceVersion: "499"
    uid: f098d2d8-9500-4953-93ae-b295d400c997
  spec:
    discard:
      by: oncall
      reason: not needed
    object:
      kind: ConfigMap
      name: discarded
      namespace: shop
      version: v1
  status:
    deadline: "2026-12-28T00:03:29Z"
    emergencies:
    - namespace-shop-95d6e35fb8996fe7
    fields:
    - new: safe
      old: normal
      operation: Update
      path: data.mode
    lastChange: "2026-12-27T00:03:29.771401Z"
    operation: Update
    people:
    - oncall
    phase: Settled
    reasons:
    - INC-1 before the upgrade
    settlement:
      by: oncall
      note: not needed
      resolution: Discarded
      time: "2026-12-27T00:03:30Z"
    since: "2026-12-27T00:03:29Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: Debt
  metadata:
    creationTimestamp: "2026-12-27T00:03:27Z"
    generation: 1
    labels:
      glassgate.dev/object: 63f517c1be3a8e04ae475e8819d1cb45
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:27Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"InGit"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Lost"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Overdue"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:deadline: {}
          f:emergencies: {}
          f:fields: {}
          f:lastChange: {}
          f:operation: {}
          f:people: {}
          f:phase: {}
          f:reasons: {}
          f:since: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:27Z"
    name: configmap-large-63f517c1be3a
    namespace: shop
    resourceVersion: "467"
    uid: efe7848c-a7c6-482d-8f47-1fb1ced9e2a2
  spec:
    object:
      kind: ConfigMap
      name: large
      namespace: shop
      version: v1
  status:
    conditions:
    - lastTransitionTime: "2026-12-27T00:03:27Z"
      message: ""
      reason: WithinDeadline
      status: "False"
      type: Overdue
    - lastTransitionTime: "2026-12-27T00:03:27Z"
      message: ""
      reason: Live
      status: "False"
      type: Lost
    - lastTransitionTime: "2026-12-27T00:03:27Z"
      message: glassgate is not connected to Argo CD, so it cannot see Git. Once Git
        has the change, discard the debt and name the commit.
      reason: ArgoCDNotConfigured
      status: Unknown
      type: InGit
    deadline: "2026-12-28T00:03:27Z"
    emergencies:
    - namespace-shop-95d6e35fb8996fe7
    fields:
    - newDigest: sha256:8aa3719f7ae8affb8143c9de0a0eb974b0e74a090faa80bebcee3dc213c66858
      oldDigest: sha256:0738c1686c9bcf1bb0e3dbbaf389fd30dbaeca0d27d8ec32ab18dc1c1f9881cf
      operation: Update
      path: data.mode
    lastChange: "2026-12-27T00:03:27.183896Z"
    operation: Update
    people:
    - oncall
    phase: Open
    reasons:
    - INC-1 before the upgrade
    since: "2026-12-27T00:03:27Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: Debt
  metadata:
    creationTimestamp: "2026-12-27T00:03:32Z"
    generation: 1
    labels:
      glassgate.dev/object: a101efa43e67354a081650a6c141811a
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:32Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"InGit"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Lost"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Overdue"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:deadline: {}
          f:emergencies: {}
          f:fields: {}
          f:hold:
            .: {}
            f:count: {}
            f:lastTime: {}
          f:lastChange: {}
          f:operation: {}
          f:people: {}
          f:phase: {}
          f:reasons: {}
          f:since: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:34Z"
    name: configmap-reopened-a101efa43e67
    namespace: shop
    resourceVersion: "535"
    uid: 14a262f3-9566-4aad-9f4a-0e3528c6ef6d
  spec:
    object:
      kind: ConfigMap
      name: reopened
      namespace: shop
      version: v1
  status:
    conditions:
    - lastTransitionTime: "2026-12-27T00:03:32Z"
      message: ""
      reason: WithinDeadline
      status: "False"
      type: Overdue
    - lastTransitionTime: "2026-12-27T00:03:32Z"
      message: ""
      reason: Live
      status: "False"
      type: Lost
    - lastTransitionTime: "2026-12-27T00:03:32Z"
      message: glassgate is not connected to Argo CD, so it cannot see Git. Once Git
        has the change, discard the debt and name the commit.
      reason: ArgoCDNotConfigured
      status: Unknown
      type: InGit
    deadline: "2026-12-28T00:03:32Z"
    emergencies:
    - namespace-shop-95d6e35fb8996fe7
    fields:
    - new: safer
      old: normal
      operation: Update
      path: data.mode
    hold:
      count: 2
      lastTime: "2026-12-27T00:03:34Z"
    lastChange: "2026-12-27T00:03:32.300556Z"
    operation: Update
    people:
    - oncall
    phase: Open
    reasons:
    - INC-1 before the upgrade
    since: "2026-12-27T00:03:32Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: Debt
  metadata:
    creationTimestamp: "2026-12-27T00:03:17Z"
    generation: 1
    labels:
      glassgate.dev/object: a8573f58ccb16bfa6c69bb37220e67c2
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:17Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"InGit"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Lost"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Overdue"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:deadline: {}
          f:emergencies: {}
          f:fields: {}
          f:lastChange: {}
          f:operation: {}
          f:people: {}
          f:phase: {}
          f:reasons: {}
          f:since: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:17Z"
    name: deployment-drifted-a8573f58ccb1
    namespace: shop
    resourceVersion: "395"
    uid: 00409457-3264-411f-b482-dadf837a2269
  spec:
    object:
      apiGroup: apps
      kind: Deployment
      name: drifted
      namespace: shop
      version: v1
  status:
    conditions:
    - lastTransitionTime: "2026-12-27T00:03:17Z"
      message: ""
      reason: WithinDeadline
      status: "False"
      type: Overdue
    - lastTransitionTime: "2026-12-27T00:03:17Z"
      message: ""
      reason: Live
      status: "False"
      type: Lost
    - lastTransitionTime: "2026-12-27T00:03:17Z"
      message: glassgate is not connected to Argo CD, so it cannot see Git. Once Git
        has the change, discard the debt and name the commit.
      reason: ArgoCDNotConfigured
      status: Unknown
      type: InGit
    deadline: "2026-12-28T00:03:17Z"
    emergencies:
    - namespace-shop-95d6e35fb8996fe7
    fields:
    - new: 8
      old: 4
      operation: Update
      path: spec.replicas
    lastChange: "2026-12-27T00:03:17.756017Z"
    operation: Update
    people:
    - oncall
    phase: Open
    reasons:
    - INC-1 before the upgrade
    since: "2026-12-27T00:03:17Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: Debt
  metadata:
    creationTimestamp: "2026-12-27T00:03:18Z"
    generation: 1
    labels:
      glassgate.dev/object: fa5dfd53218087f6c07d8645a1511117
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:18Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"InGit"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Lost"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Overdue"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:deadline: {}
          f:emergencies: {}
          f:fields: {}
          f:lastChange: {}
          f:operation: {}
          f:people: {}
          f:phase: {}
          f:reasons: {}
          f:since: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:18Z"
    name: deployment-items-fa5dfd532180
    namespace: shop
    resourceVersion: "407"
    uid: ec6a4186-8041-4984-9208-f87823899a3f
  spec:
    object:
      apiGroup: apps
      kind: Deployment
      name: items
      namespace: shop
      version: v1
  status:
    conditions:
    - lastTransitionTime: "2026-12-27T00:03:18Z"
      message: ""
      reason: WithinDeadline
      status: "False"
      type: Overdue
    - lastTransitionTime: "2026-12-27T00:03:18Z"
      message: ""
      reason: Live
      status: "False"
      type: Lost
    - lastTransitionTime: "2026-12-27T00:03:18Z"
      message: glassgate is not connected to Argo CD, so it cannot see Git. Once Git
        has the change, discard the debt and name the commit.
      reason: ArgoCDNotConfigured
      status: Unknown
      type: InGit
    deadline: "2026-12-28T00:03:18Z"
    emergencies:
    - namespace-shop-95d6e35fb8996fe7
    fields:
    - index: 0
      old:
        name: A
        value: a
      operation: Delete
      path: spec.template.spec.containers[name=app].env[name=A]
    - new: fixed
      old: b
      operation: Update
      path: spec.template.spec.containers[name=app].env[name=B].value
    - index: 2
      new:
        name: D
        value: added
      operation: Create
      path: spec.template.spec.containers[name=app].env[name=D]
    lastChange: "2026-12-27T00:03:18.701919Z"
    operation: Update
    people:
    - oncall
    phase: Open
    reasons:
    - INC-1 before the upgrade
    since: "2026-12-27T00:03:18Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: Debt
  metadata:
    creationTimestamp: "2026-12-27T00:03:21Z"
    generation: 1
    labels:
      glassgate.dev/object: e83af46561221a6926c1e92df986d392
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:21Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"InGit"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Lost"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Overdue"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:deadline: {}
          f:emergencies: {}
          f:fields: {}
          f:hold:
            .: {}
            f:count: {}
            f:lastTime: {}
          f:lastChange: {}
          f:operation: {}
          f:people: {}
          f:phase: {}
          f:reasons: {}
          f:since: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:24Z"
    name: deployment-partly-released-e83af4656122
    namespace: shop
    resourceVersion: "449"
    uid: e6f85fff-1e88-4cd4-851c-7f6218d7fde1
  spec:
    object:
      apiGroup: apps
      kind: Deployment
      name: partly-released
      namespace: shop
      version: v1
  status:
    conditions:
    - lastTransitionTime: "2026-12-27T00:03:20Z"
      message: ""
      reason: WithinDeadline
      status: "False"
      type: Overdue
    - lastTransitionTime: "2026-12-27T00:03:20Z"
      message: ""
      reason: Live
      status: "False"
      type: Lost
    - lastTransitionTime: "2026-12-27T00:03:20Z"
      message: glassgate is not connected to Argo CD, so it cannot see Git. Once Git
        has the change, discard the debt and name the commit.
      reason: ArgoCDNotConfigured
      status: Unknown
      type: InGit
    deadline: "2026-12-28T00:03:20Z"
    emergencies:
    - namespace-shop-95d6e35fb8996fe7
    fields:
    - new: 5
      old: 2
      operation: Update
      path: spec.replicas
    hold:
      count: 1
      lastTime: "2026-12-27T00:03:22Z"
    lastChange: "2026-12-27T00:03:20.905640Z"
    operation: Update
    people:
    - oncall
    phase: Open
    reasons:
    - INC-1 before the upgrade
    since: "2026-12-27T00:03:20Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: Debt
  metadata:
    creationTimestamp: "2026-12-27T00:03:19Z"
    generation: 1
    labels:
      glassgate.dev/object: fb336154c198cb583b151d30211ac075
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:19Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"InGit"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Lost"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Overdue"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:deadline: {}
          f:emergencies: {}
          f:fields: {}
          f:lastChange: {}
          f:operation: {}
          f:people: {}
          f:phase: {}
          f:reasons: {}
          f:since: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:20Z"
    name: deployment-recreated-fb336154c198
    namespace: shop
    resourceVersion: "426"
    uid: 3f499e8b-ea2d-45fb-b14f-db14d502a97d
  spec:
    object:
      apiGroup: apps
      kind: Deployment
      name: recreated
      namespace: shop
      version: v1
  status:
    conditions:
    - lastTransitionTime: "2026-12-27T00:03:19Z"
      message: ""
      reason: WithinDeadline
      status: "False"
      type: Overdue
    - lastTransitionTime: "2026-12-27T00:03:19Z"
      message: ""
      reason: Live
      status: "False"
      type: Lost
    - lastTransitionTime: "2026-12-27T00:03:19Z"
      message: glassgate is not connected to Argo CD, so it cannot see Git. Once Git
        has the change, discard the debt and name the commit.
      reason: ArgoCDNotConfigured
      status: Unknown
      type: InGit
    deadline: "2026-12-28T00:03:19Z"
    emergencies:
    - namespace-shop-95d6e35fb8996fe7
    fields:
    - new: shop:2
      old: shop:1
      operation: Update
      path: spec.template.spec.containers[name=app].image
    lastChange: "2026-12-27T00:03:19.981864Z"
    operation: Update
    people:
    - oncall
    phase: Open
    reasons:
    - INC-1 before the upgrade
    since: "2026-12-27T00:03:19Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: Debt
  metadata:
    creationTimestamp: "2026-12-27T00:03:16Z"
    generation: 1
    labels:
      glassgate.dev/object: a27cc1a5418f379033b7a4c05b3ff1db
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:16Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"InGit"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Lost"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Overdue"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:deadline: {}
          f:emergencies: {}
          f:fields: {}
          f:lastChange: {}
          f:operation: {}
          f:people: {}
          f:phase: {}
          f:reasons: {}
          f:since: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:16Z"
    name: deployment-scaled-a27cc1a5418f
    namespace: shop
    resourceVersion: "382"
    uid: 7dba5272-6916-4097-9e3c-e0ec713ebbf4
  spec:
    object:
      apiGroup: apps
      kind: Deployment
      name: scaled
      namespace: shop
      version: v1
  status:
    conditions:
    - lastTransitionTime: "2026-12-27T00:03:16Z"
      message: ""
      reason: WithinDeadline
      status: "False"
      type: Overdue
    - lastTransitionTime: "2026-12-27T00:03:16Z"
      message: ""
      reason: Live
      status: "False"
      type: Lost
    - lastTransitionTime: "2026-12-27T00:03:16Z"
      message: glassgate is not connected to Argo CD, so it cannot see Git. Once Git
        has the change, discard the debt and name the commit.
      reason: ArgoCDNotConfigured
      status: Unknown
      type: InGit
    deadline: "2026-12-28T00:03:16Z"
    emergencies:
    - namespace-shop-95d6e35fb8996fe7
    fields:
    - new: 8
      old: 2
      operation: Update
      path: spec.replicas
    lastChange: "2026-12-27T00:03:16.527803Z"
    operation: Update
    people:
    - oncall
    phase: Open
    reasons:
    - INC-1 before the upgrade
    since: "2026-12-27T00:03:16Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: Debt
  metadata:
    creationTimestamp: "2026-12-27T00:03:15Z"
    generation: 1
    labels:
      glassgate.dev/object: 9912651434ec8bbaf577e8d378121fc4
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:object:
            .: {}
            f:apiGroup: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:15Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"InGit"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Lost"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Overdue"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:deadline: {}
          f:emergencies: {}
          f:fields: {}
          f:lastChange: {}
          f:operation: {}
          f:people: {}
          f:phase: {}
          f:reasons: {}
          f:since: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:15Z"
    name: deployment-updated-9912651434ec
    namespace: shop
    resourceVersion: "364"
    uid: 975b2bb4-e9c3-4c3f-9dce-dada868ecd6e
  spec:
    object:
      apiGroup: apps
      kind: Deployment
      name: updated
      namespace: shop
      version: v1
  status:
    conditions:
    - lastTransitionTime: "2026-12-27T00:03:15Z"
      message: ""
      reason: WithinDeadline
      status: "False"
      type: Overdue
    - lastTransitionTime: "2026-12-27T00:03:15Z"
      message: ""
      reason: Live
      status: "False"
      type: Lost
    - lastTransitionTime: "2026-12-27T00:03:15Z"
      message: glassgate is not connected to Argo CD, so it cannot see Git. Once Git
        has the change, discard the debt and name the commit.
      reason: ArgoCDNotConfigured
      status: Unknown
      type: InGit
    deadline: "2026-12-28T00:03:15Z"
    emergencies:
    - namespace-shop-95d6e35fb8996fe7
    fields:
    - new: shop:2
      old: shop:1
      operation: Update
      path: spec.template.spec.containers[name=app].image
    lastChange: "2026-12-27T00:03:15.345544Z"
    operation: Update
    people:
    - oncall
    phase: Open
    reasons:
    - INC-1 before the upgrade
    since: "2026-12-27T00:03:15Z"
- apiVersion: glassgate.dev/v1alpha1
  kind: Debt
  metadata:
    creationTimestamp: "2026-12-27T00:03:25Z"
    generation: 1
    labels:
      glassgate.dev/object: c4432d161fab4d2c40d2482fba52cea3
    managedFields:
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:glassgate.dev/object: {}
        f:spec:
          .: {}
          f:object:
            .: {}
            f:kind: {}
            f:name: {}
            f:namespace: {}
            f:version: {}
      manager: glassgate-controller
      operation: Update
      time: "2026-12-27T00:03:25Z"
    - apiVersion: glassgate.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          .: {}
          f:conditions:
            .: {}
            k:{"type":"InGit"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Lost"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Overdue"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:deadline: {}
          f:emergencies: {}
          f:fields: {}
          f:lastChange: {}
          f:operation: {}
          f:people: {}
          f:phase: {}
          f:reasons: {}
          f:since: {}
      manager: glassgate-controller
      operation: Update
      subresource: status
      time: "2026-12-27T00:03:25Z"
    name: secret-password-c4432d161fab
    namespace: shop
    resourceVersion: "458"
    uid: ca7266cd-87eb-410d-9e25-86d5ede5d6ca
  spec:
    object:
      kind: Secret
      name: password
      namespace: shop
      version: v1
  status:
    conditions:
    - lastTransitionTime: "2026-12-27T00:03:25Z"
      message: ""
      reason: WithinDeadline
      status: "False"
      type: Overdue
    - lastTransitionTime: "2026-12-27T00:03:25Z"
      message: glassgate never reads Secrets.
      reason: Unreadable
      status: Unknown
      type: Lost
    - lastTransitionTime: "2026-12-27T00:03:25Z"
      message: glassgate is not connected to Argo CD, so it cannot see Git. Once Git
        has the change, discard the debt and name the commit.
      reason: ArgoCDNotConfigured
      status: Unknown
      type: InGit
    deadline: "2026-12-28T00:03:25Z"
    emergencies:
    - namespace-shop-95d6e35fb8996fe7
    fields:
    - operation: Update
      path: data.password
      redacted: true
    lastChange: "2026-12-27T00:03:25.220941Z"
    operation: Update
    people:
    - oncall
    phase: Open
    reasons:
    - INC-1 before the upgrade
    since: "2026-12-27T00:03:25Z"
kind: List
metadata:
  resourceVersion: ""
