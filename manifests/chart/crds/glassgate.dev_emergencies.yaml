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
