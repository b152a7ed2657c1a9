# Generated from manifests/chart by `make generate`. DO NOT EDIT.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: debts.glassgate.dev
spec:
  group: glassgate.dev
  names:
    categories:
    - glassgate
    kind: Debt
    listKind: DebtList
    plural: debts
    singular: debt
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.object.kind
      name: Kind
      type: string
    - jsonPath: .spec.object.name
      name: Object
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Overdue")].status
      name: Overdue
      type: string
    - jsonPath: .status.conditions[?(@.type=="Lost")].status
      name: Lost
      type: string
    - jsonPath: .status.since
      name: Age
      type: date
    - jsonPath: .status.reasons[0]
      name: Reason
      type: string
    - jsonPath: .status.people[0]
      name: Person
      priority: 1
      type: string
    - jsonPath: .status.deadline
      name: Deadline
      priority: 1
      type: string
    - jsonPath: .status.application.name
      name: Application
      priority: 1
      type: string
    - jsonPath: .status.pullRequest
      name: Pull request
      priority: 1
      type: string
    - jsonPath: .status.settlement.resolution
      name: Resolution
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Debt is what is live on one object because of emergencies, and
          not yet in Git.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: DebtSpec names the object, and holds what people ask of its
              debt.
            properties:
              deferral:
                description: Deferral is the latest request to move the deadline.
                properties:
                  by:
                    description: By is the user name of the person who defers. It
                      must be their own.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  reason:
                    description: Reason is why the fix has to stay out of Git for
                      longer.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  until:
                    description: Until is the new deadline.
                    format: date-time
                    type: string
                required:
                - by
                - reason
                - until
                type: object
              discard:
                description: Discard ends the debt without a write-back.
                properties:
                  by:
                    description: By is the user name of the person who discards. It
                      must be their own.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  reason:
                    description: Reason is why. For a Secret it says where the value
                      went.
                    maxLength: 1024
                    minLength: 1
                    type: string
                required:
                - by
                - reason
                type: object
              object:
                description: Object is what the debt is about.
                properties:
                  apiGroup:
                    description: APIGroup is empty for the core group.
                    maxLength: 253
                    type: string
                  kind:
                    description: Kind is the object's kind.
                    maxLength: 63
                    type: string
                  name:
                    description: Name is the object's name.
                    maxLength: 1024
                    type: string
                  namespace:
                    description: Namespace is empty for a cluster-scoped object.
                    maxLength: 63
                    type: string
                  version:
                    description: Version is the API version that the object was written
                      at.
                    maxLength: 63
                    type: string
                required:
                - kind
                - name
                type: object
                x-kubernetes-validations:
                - message: a debt cannot be moved to another object
                  rule: self == oldSelf
              writeBackRequested:
                description: |-
                  WriteBackRequested asks for the pull request now, without waiting for
                  the emergency to end. It is the time of the request.
                format: date-time
                type: string
            required:
            - object
            type: object
          status:
            description: DebtStatus is what is owed, and until when.
            properties:
              application:
                description: Application is the Argo CD Application that deploys the
                  object.
                properties:
                  kind:
                    description: Kind is Kustomization or HelmRelease. It is empty
                      for Argo CD.
                    type: string
                  name:
                    description: Name is the Application's name.
                    type: string
                  namespace:
                    description: Namespace is empty for an Application in Argo CD's
                      own namespace.
                    type: string
                required:
                - name
                type: object
              conditions:
                description: Conditions say why the debt is where it is.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentName:
                description: CurrentName is the name that a generated object has now,
                  if its hash has changed.
                type: string
              deadline:
                description: Deadline is when the debt becomes overdue.
                format: date-time
                type: string
              deferrals:
                description: Deferrals are those that have moved it, oldest first.
                items:
                  description: AcceptedDeferral is a deferral that has taken effect.
                  properties:
                    by:
                      description: By is the user name of the person who defers. It
                        must be their own.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    from:
                      description: From is the deadline that it replaced.
                      format: date-time
                      type: string
                    reason:
                      description: Reason is why the fix has to stay out of Git for
                        longer.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    time:
                      description: Time is when the controller accepted it.
                      format: date-time
                      type: string
                    until:
                      description: Until is the new deadline.
                      format: date-time
                      type: string
                  required:
                  - by
                  - from
                  - reason
                  - time
                  - until
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              emergencies:
                description: Emergencies are the names of the emergencies that permitted
                  the changes.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              fields:
                description: |-
                  Fields are the fields that are owed: all of the object's, if it was
                  created or deleted. A settled debt keeps those that were owed last.
                items:
                  description: |-
                    OwedField is one field of a debt. Its old value is the one before the
                    emergency, and its new value is the live one.
                  properties:
                    baseline:
                      description: Baseline is what Git declared for the field, if
                        that need not be the old value.
                      properties:
                        digest:
                          description: Digest stands in for a value that is too large
                            to keep. That of a Secret's value is keyed.
                          type: string
                        drifted:
                          description: |-
                            Drifted tells that the old live value did not come from Git. Otherwise it
                            is what the API server and its webhooks made of Git's value.
                          type: boolean
                        path:
                          description: Path locates the field, or the outermost thing
                            around it that Git lacked.
                          type: string
                        source:
                          description: 'Source is how it became known: Live, LastApplied,
                            FirstSync, Rendered or CaughtUp. With Unknown there is
                            no value.'
                          type: string
                        unknown:
                          description: Unknown are the paths inside the value at which
                            Git's is not known.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        value:
                          description: JSON is the value itself.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - path
                      - source
                      type: object
                    git:
                      description: Git is the field's value in the rendered manifests,
                        where that is known.
                      x-kubernetes-preserve-unknown-fields: true
                    index:
                      description: Index is the position of an added or removed list
                        item.
                      format: int32
                      type: integer
                    new:
                      description: New is the value after. It is absent for a removed
                        field.
                      x-kubernetes-preserve-unknown-fields: true
                    newDigest:
                      description: NewDigest stands in for a new value that is too
                        large to keep.
                      type: string
                    old:
                      description: Old is the value before. It is absent for an added
                        field.
                      x-kubernetes-preserve-unknown-fields: true
                    oldDigest:
                      description: OldDigest stands in for an old value that is too
                        large to keep.
                      type: string
                    operation:
                      description: Operation tells whether the field was added, changed
                        or removed.
                      enum:
                      - Create
                      - Update
                      - Delete
                      type: string
                    path:
                      description: |-
                        Path locates the field, with list items named by their key:
                        spec.template.spec.containers[name=app].image.
                      type: string
                    redacted:
                      description: Redacted marks a Secret's key. Its values are never
                        kept, and its digests are keyed.
                      type: boolean
                    steps:
                      description: Steps are the values that people gave the field
                        before the new one, newest first.
                      items:
                        description: Value is a value of a field. With neither of
                          its parts, the field is absent.
                        properties:
                          digest:
                            description: Digest stands in for a value that is too
                              large to keep. That of a Secret's value is keyed.
                            type: string
                          value:
                            description: JSON is the value itself.
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - operation
                  - path
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              hold:
                description: Hold adds up the holds of the debt's changes.
                properties:
                  count:
                    description: Count is how many of its writes were held.
                    format: int64
                    type: integer
                  lastTime:
                    description: LastTime is when the latest was.
                    format: date-time
                    type: string
                required:
                - count
                - lastTime
                type: object
              lastChange:
                description: LastChange is the time of the latest change.
                format: date-time
                type: string
              latestDeadline:
                description: LatestDeadline is as far as deferrals can move it.
                format: date-time
                type: string
              observed:
                description: |-
                  Observed is a digest of the live object that this status accounts for. It is
                  empty if the controller cannot read the object.
                type: string
              operation:
                description: Operation is what the changes together did to the object.
                enum:
                - Create
                - Update
                - Delete
                type: string
              orphaning:
                description: Orphaning marks a deletion that left the object's dependants.
                  It is owed only until Git's version differs.
                type: boolean
              people:
                description: People are the user names of those who made the changes.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              phase:
                description: Phase is how far the debt has come.
                enum:
                - Open
                - Proposed
                - Settled
                type: string
              pullRequest:
                description: PullRequest is the address of the pull request that would
                  pay the debt.
                type: string
              reasons:
                description: Reasons are the reasons given for the changes, oldest
                  first.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              settlement:
                description: Settlement says how the debt ended.
                properties:
                  by:
                    description: By is the person who reverted or discarded it.
                    type: string
                  commit:
                    description: Commit is the Git revision that settled it.
                    type: string
                  note:
                    description: Note is the reason given for a discard, or glassgate's
                      own explanation.
                    type: string
                  resolution:
                    description: Resolution is how it ended.
                    type: string
                  time:
                    description: Time is when.
                    format: date-time
                    type: string
                required:
                - resolution
                - time
                type: object
              since:
                description: Since is the time of the first change.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: emergencies.glassgate.dev
spec:
  group: glassgate.dev
  names:
    categories:
    - glassgate
    kind: Emergency
    listKind: EmergencyList
    plural: emergencies
    singular: emergency
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.person.name
      name: Person
      type: string
    - jsonPath: .spec.object.kind
      name: Kind
      type: string
    - jsonPath: .spec.object.name
      name: Object
      type: string
    - jsonPath: .spec.end
      name: Ends
      type: string
    - jsonPath: .spec.reason
      name: Reason
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Emergency is a lease: one person's permission to change one object, or one
          namespace, for a limited time.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: EmergencySpec says who may change what, why, and for how
              long.
            properties:
              closed:
                description: Closed tells that the person ended it, and that it did
                  not run out.
                type: boolean
              end:
                description: End is when it stops permitting anything. Closing an
                  emergency moves End to now.
                format: date-time
                type: string
              object:
                description: Object is what may be changed. A Namespace stands for
                  all that is in it.
                properties:
                  apiGroup:
                    description: APIGroup is empty for the core group.
                    maxLength: 253
                    type: string
                  kind:
                    description: Kind is the object's kind.
                    maxLength: 63
                    type: string
                  name:
                    description: Name is the object's name.
                    maxLength: 1024
                    type: string
                  namespace:
                    description: Namespace is empty for a cluster-scoped object.
                    maxLength: 63
                    type: string
                  version:
                    description: Version is the API version that the object was written
                      at.
                    maxLength: 63
                    type: string
                required:
                - kind
                - name
                type: object
              person:
                description: Person is the only one whom the emergency permits anything.
                properties:
                  extra:
                    additionalProperties:
                      items:
                        type: string
                      type: array
                    description: Extra is whatever else the authenticator said of
                      the user.
                    type: object
                  groups:
                    description: Groups are the user's groups.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  name:
                    description: Name is the user name.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  uid:
                    description: UID is the user's id, where the authenticator gives
                      one.
                    type: string
                required:
                - name
                type: object
              reason:
                description: Reason is why, in the person's words.
                maxLength: 1024
                minLength: 1
                type: string
              start:
                description: Start is when the emergency was opened.
                format: date-time
                type: string
            required:
            - end
            - object
            - person
            - reason
            - start
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: emergencychanges.glassgate.dev
spec:
  group: glassgate.dev
  names:
    kind: EmergencyChange
    listKind: EmergencyChangeList
    plural: emergencychanges
    singular: emergencychange
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.person.name
      name: Person
      type: string
    - jsonPath: .spec.operation
      name: Operation
      type: string
    - jsonPath: .spec.object.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.object.kind
      name: Kind
      type: string
    - jsonPath: .spec.object.name
      name: Object
      type: string
    - jsonPath: .metadata.labels.glassgate\.dev/settled
      name: Settled
      type: string
    - jsonPath: .spec.time
      name: Age
      type: date
    - jsonPath: .spec.reason
      name: Reason
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          EmergencyChange is the record of one write made in an emergency. It is
          cluster-scoped so that it outlives the namespace.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: EmergencyChangeSpec is one write, as admission saw it.
            properties:
              application:
                description: Application is the Argo CD Application that the object
                  said it belongs to.
                properties:
                  kind:
                    description: Kind is Kustomization or HelmRelease. It is empty
                      for Argo CD.
                    type: string
                  name:
                    description: Name is the Application's name.
                    type: string
                  namespace:
                    description: Namespace is empty for an Application in Argo CD's
                      own namespace.
                    type: string
                required:
                - name
                type: object
              baselines:
                description: |-
                  Baselines are what Git declared, where the object showed that this need not
                  be the old value. For any other field the old value is taken for Git's.
                items:
                  description: |-
                    Baseline is what Git declared for a field when an emergency first changed it.
                    While Git still declares that, a sync may not undo the change.
                  properties:
                    digest:
                      description: Digest stands in for a value that is too large
                        to keep. That of a Secret's value is keyed.
                      type: string
                    drifted:
                      description: |-
                        Drifted tells that the old live value did not come from Git. Otherwise it
                        is what the API server and its webhooks made of Git's value.
                      type: boolean
                    path:
                      description: Path locates the field, or the outermost thing
                        around it that Git lacked.
                      type: string
                    source:
                      description: 'Source is how it became known: Live, LastApplied,
                        FirstSync, Rendered or CaughtUp. With Unknown there is no
                        value.'
                      type: string
                    unknown:
                      description: Unknown are the paths inside the value at which
                        Git's is not known.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    value:
                      description: JSON is the value itself.
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - path
                  - source
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              emergency:
                description: |-
                  Emergency is the name of the emergency. It is in the object's namespace,
                  or in glassgate's own for a cluster-scoped object.
                type: string
              fields:
                description: |-
                  Fields are the fields that the write changed. A creation adds all of the
                  object's fields, and a deletion removes them.
                items:
                  description: FieldChange is one field's old and new value.
                  properties:
                    index:
                      description: Index is the position of an added or removed list
                        item.
                      format: int32
                      type: integer
                    new:
                      description: New is the value after. It is absent for a removed
                        field.
                      x-kubernetes-preserve-unknown-fields: true
                    newDigest:
                      description: NewDigest stands in for a new value that is too
                        large to keep.
                      type: string
                    old:
                      description: Old is the value before. It is absent for an added
                        field.
                      x-kubernetes-preserve-unknown-fields: true
                    oldDigest:
                      description: OldDigest stands in for an old value that is too
                        large to keep.
                      type: string
                    operation:
                      description: Operation tells whether the field was added, changed
                        or removed.
                      enum:
                      - Create
                      - Update
                      - Delete
                      type: string
                    path:
                      description: |-
                        Path locates the field, with list items named by their key:
                        spec.template.spec.containers[name=app].image.
                      type: string
                    redacted:
                      description: Redacted marks a Secret's key. Its values are never
                        kept, and its digests are keyed.
                      type: boolean
                  required:
                  - operation
                  - path
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              firstName:
                description: FirstName is the name under which a generated object's
                  debt was opened, if its hash has changed since.
                type: string
              generation:
                description: Generation is the object's generation before the write,
                  where it has one.
                format: int64
                type: integer
              notOwed:
                description: NotOwed, if set, says why Git need not learn of this
                  change.
                type: string
              object:
                description: Object is what was written. For a subresource it is the
                  parent.
                properties:
                  apiGroup:
                    description: APIGroup is empty for the core group.
                    maxLength: 253
                    type: string
                  kind:
                    description: Kind is the object's kind.
                    maxLength: 63
                    type: string
                  name:
                    description: Name is the object's name.
                    maxLength: 1024
                    type: string
                  namespace:
                    description: Namespace is empty for a cluster-scoped object.
                    maxLength: 63
                    type: string
                  version:
                    description: Version is the API version that the object was written
                      at.
                    maxLength: 63
                    type: string
                required:
                - kind
                - name
                type: object
              operation:
                description: Operation is what was done to the object.
                enum:
                - Create
                - Update
                - Delete
                type: string
              orphaning:
                description: Orphaning marks a deletion that left the object's dependants,
                  as --cascade=orphan does.
                type: boolean
              person:
                description: Person made the write.
                properties:
                  extra:
                    additionalProperties:
                      items:
                        type: string
                      type: array
                    description: Extra is whatever else the authenticator said of
                      the user.
                    type: object
                  groups:
                    description: Groups are the user's groups.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  name:
                    description: Name is the user name.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  uid:
                    description: UID is the user's id, where the authenticator gives
                      one.
                    type: string
                required:
                - name
                type: object
              reason:
                description: Reason is the reason of the emergency.
                type: string
              resourceVersion:
                description: ResourceVersion is the object's resourceVersion before
                  the write.
                type: string
              subresource:
                description: Subresource is the subresource that was written to, if
                  any.
                type: string
              time:
                description: Time is when the write was admitted.
                format: date-time
                type: string
              uid:
                description: UID is the object's UID, where it had one.
                type: string
            required:
            - object
            - operation
            - person
            - reason
            - time
            type: object
            x-kubernetes-validations:
            - message: the record of a change cannot be altered
              rule: self == oldSelf
          status:
            description: EmergencyChangeStatus is what became of a change.
            properties:
              baselines:
                description: Baselines are those that the controller has learnt from
                  Git.
                items:
                  description: |-
                    Baseline is what Git declared for a field when an emergency first changed it.
                    While Git still declares that, a sync may not undo the change.
                  properties:
                    digest:
                      description: Digest stands in for a value that is too large
                        to keep. That of a Secret's value is keyed.
                      type: string
                    drifted:
                      description: |-
                        Drifted tells that the old live value did not come from Git. Otherwise it
                        is what the API server and its webhooks made of Git's value.
                      type: boolean
                    path:
                      description: Path locates the field, or the outermost thing
                        around it that Git lacked.
                      type: string
                    source:
                      description: 'Source is how it became known: Live, LastApplied,
                        FirstSync, Rendered or CaughtUp. With Unknown there is no
                        value.'
                      type: string
                    unknown:
                      description: Unknown are the paths inside the value at which
                        Git's is not known.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    value:
                      description: JSON is the value itself.
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - path
                  - source
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              hold:
                description: Hold is written by the webhook.
                properties:
                  count:
                    description: Count is how many of its writes were held.
                    format: int64
                    type: integer
                  lastTime:
                    description: LastTime is when the latest was.
                    format: date-time
                    type: string
                required:
                - count
                - lastTime
                type: object
              missed:
                description: Missed tells that the object was seen without the write,
                  once that should have been stored.
                type: boolean
              outcome:
                description: Outcome is empty while the write is only an attempt.
                enum:
                - Stored
                - NotStored
                - Unknown
                type: string
              parts:
                description: Parts say how the released fields were ended.
                items:
                  description: PartSettlement says how some fields of a change were
                    ended.
                  properties:
                    by:
                      description: By is the person who reverted or discarded it.
                      type: string
                    commit:
                      description: Commit is the Git revision that settled it.
                      type: string
                    note:
                      description: Note is the reason given for a discard, or glassgate's
                        own explanation.
                      type: string
                    paths:
                      description: Paths are the paths of the fields.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    resolution:
                      description: Resolution is how it ended.
                      type: string
                    time:
                      description: Time is when.
                      format: date-time
                      type: string
                  required:
                  - paths
                  - resolution
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              released:
                description: |-
                  Released lists the paths of the fields that are no longer owed or held,
                  while others of this change still are.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              seen:
                description: Seen is written by the webhook.
                properties:
                  baselines:
                    description: Baselines are those that the engine's writes have
                      shown.
                    items:
                      description: |-
                        Baseline is what Git declared for a field when an emergency first changed it.
                        While Git still declares that, a sync may not undo the change.
                      properties:
                        digest:
                          description: Digest stands in for a value that is too large
                            to keep. That of a Secret's value is keyed.
                          type: string
                        drifted:
                          description: |-
                            Drifted tells that the old live value did not come from Git. Otherwise it
                            is what the API server and its webhooks made of Git's value.
                          type: boolean
                        path:
                          description: Path locates the field, or the outermost thing
                            around it that Git lacked.
                          type: string
                        source:
                          description: 'Source is how it became known: Live, LastApplied,
                            FirstSync, Rendered or CaughtUp. With Unknown there is
                            no value.'
                          type: string
                        unknown:
                          description: Unknown are the paths inside the value at which
                            Git's is not known.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        value:
                          description: JSON is the value itself.
                          x-kubernetes-preserve-unknown-fields: true
                      required:
                      - path
                      - source
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  caughtUp:
                    description: CaughtUp is when a write last showed that Git has
                      taken one of the values.
                    format: date-time
                    type: string
                  currentName:
                    description: CurrentName is the name that the object has now,
                      if it is generated and its hash has changed.
                    type: string
                  deleted:
                    description: Deleted is the object as it was then. A Secret, or
                      a large object, is not kept.
                    x-kubernetes-preserve-unknown-fields: true
                  deletedBy:
                    description: DeletedBy is the engine that has deleted the object,
                      until it creates it again.
                    type: string
                  live:
                    description: Live tells that the change has been seen in the live
                      object.
                    type: boolean
                  losses:
                    description: Losses are the fields whose fix was not live after
                      the latest write.
                    items:
                      description: Loss is a field whose fix the webhook has seen
                        go.
                      properties:
                        cause:
                          description: Cause is GitChanged, Tied, NotCarried, Undone,
                            Replaced or Hazard.
                          type: string
                        detail:
                          description: Detail says, for Tied, which rule the mixture
                            would have broken, and for Hazard what the danger was.
                          type: string
                        path:
                          description: Path locates the field. It is empty for the
                            creation or the deletion of the object.
                          type: string
                      required:
                      - cause
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              settlement:
                description: Settlement is set once nothing of the change is owed.
                properties:
                  by:
                    description: By is the person who reverted or discarded it.
                    type: string
                  commit:
                    description: Commit is the Git revision that settled it.
                    type: string
                  note:
                    description: Note is the reason given for a discard, or glassgate's
                      own explanation.
                    type: string
                  resolution:
                    description: Resolution is how it ended.
                    type: string
                  time:
                    description: Time is when.
                    format: date-time
                    type: string
                required:
                - resolution
                - time
                type: object
              terms:
                description: Terms are set once the change is deferred or settled.
                properties:
                  application:
                    description: Application deployed the object.
                    properties:
                      kind:
                        description: Kind is Kustomization or HelmRelease. It is empty
                          for Argo CD.
                        type: string
                      name:
                        description: Name is the Application's name.
                        type: string
                      namespace:
                        description: Namespace is empty for an Application in Argo
                          CD's own namespace.
                        type: string
                    required:
                    - name
                    type: object
                  deadline:
                    description: Deadline is when the debt was due, after its deferrals.
                    format: date-time
                    type: string
                  deferrals:
                    description: Deferrals are those that moved the deadline, oldest
                      first.
                    items:
                      description: AcceptedDeferral is a deferral that has taken effect.
                      properties:
                        by:
                          description: By is the user name of the person who defers.
                            It must be their own.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        from:
                          description: From is the deadline that it replaced.
                          format: date-time
                          type: string
                        reason:
                          description: Reason is why the fix has to stay out of Git
                            for longer.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        time:
                          description: Time is when the controller accepted it.
                          format: date-time
                          type: string
                        until:
                          description: Until is the new deadline.
                          format: date-time
                          type: string
                      required:
                      - by
                      - from
                      - reason
                      - time
                      - until
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  pullRequest:
                    description: PullRequest is the address of the pull request that
                      the debt had.
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
