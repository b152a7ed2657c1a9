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
