# The PodGroup of scheduling.x-k8s.io, for a cluster that does not have it from scheduler-plugins.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podgroups.scheduling.x-k8s.io
  annotations:
    helm.sh/resource-policy: keep # Deleting it would delete every PodGroup.
spec:
  group: scheduling.x-k8s.io
  names: {kind: PodGroup, listKind: PodGroupList, plural: podgroups, singular: podgroup, shortNames: [pg, pgs]}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: MinMember, type: integer, jsonPath: .spec.minMember}
        - {name: Running, type: integer, jsonPath: .status.running}
        - {name: Succeeded, type: integer, jsonPath: .status.succeeded}
        - {name: Failed, type: integer, jsonPath: .status.failed}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Pods that get their nodes together or not at all. They name it in the label scheduling.x-k8s.io/pod-group.
          properties:
            spec:
              type: object
              properties:
                minMember:
                  description: No member is bound until so many fit.
                  type: integer
                  format: int32
                  minimum: 1
                minResources:
                  description: The group starts only if this much is free, and that room is kept for its later members.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    pattern: '^\+?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$'
                scheduleTimeoutSeconds:
                  description: usher has no use for it, as no member waits on a node for the others.
                  type: integer
                  format: int32
                schedulingConstraints:
                  type: object
                  properties:
                    topology:
                      description: All members go to nodes that have one value of each label. The widest comes first.
                      type: array
                      maxItems: 8
                      items:
                        type: object
                        required: [key]
                        properties:
                          key: {type: string, minLength: 1}
                          mode:
                            description: With Preferred, they take as few values as they can.
                            type: string
                            enum: [Required, Preferred]
                disruptionMode:
                  description: With PodGroup, no member is preempted without the others.
                  type: string
                  enum: [Pod, PodGroup]
            status:
              type: object
              properties:
                phase:
                  description: Pending, Scheduling, Running, Finished or Failed; or Unknown if only a part could be placed.
                  type: string
                running: {description: Members in that phase., type: integer, format: int32}
                succeeded: {description: Members in that phase., type: integer, format: int32}
                failed: {description: Members in that phase., type: integer, format: int32}
                scheduleStartTime: {description: When it first left Pending., type: string, format: date-time}
                occupiedBy: {description: Left to the controller of scheduler-plugins., type: string}
