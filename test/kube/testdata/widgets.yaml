apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              x-kubernetes-validations:
                - rule: "!has(self.min) || self.min <= self.max"
              properties:
                min: {type: integer}
                max: {type: integer, default: 5, maximum: 9}
                description: {type: string, nullable: true, default: none}
                size: {x-kubernetes-int-or-string: true}
                automated: {type: object, properties: {prune: {type: boolean}}}
                retry: {type: object, default: {}, properties: {limit: {type: integer, default: 3}}}
                selector: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
                pools: {type: object, additionalProperties: {type: object, properties: {size: {type: integer, default: 3}, spot: {type: boolean}}}}
                tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                routes: {type: array, items: {type: object, properties: {to: {type: string}, weight: {type: integer, default: 1}}}}
                values: {type: object, x-kubernetes-preserve-unknown-fields: true}
                embedded: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                backends:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [zone, slot]
                  items:
                    type: object
                    required: [zone]
                    properties: {zone: {type: string}, slot: {type: integer, default: 0}, drain: {type: boolean}}
