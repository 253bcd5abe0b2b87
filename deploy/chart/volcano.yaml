# The PodGroup and the Queue of scheduling.volcano.sh, for a cluster that does not have them from Volcano. Only the
# fields that usher acts on are described. Others are kept, so that usher can refuse them by name.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podgroups.scheduling.volcano.sh
  annotations:
    helm.sh/resource-policy: keep # Deleting it would delete every PodGroup.
spec:
  group: scheduling.volcano.sh
  names: {kind: PodGroup, listKind: PodGroupList, plural: podgroups, singular: podgroup}
  scope: Namespaced
  versions:
    - name: v1beta1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: MinMember, type: integer, jsonPath: .spec.minMember}
        - {name: Running, type: integer, jsonPath: .status.running}
        - {name: Queue, type: string, jsonPath: .spec.queue}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Pods that get their nodes together or not at all. They name it in the annotation scheduling.k8s.io/group-name.
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                minMember: {description: No member is bound until so many fit., type: integer, format: int32, minimum: 0}
                minTaskMember:
                  description: The same for each role, which a pod gives in the annotation or label volcano.sh/task-spec.
                  type: object
                  additionalProperties: {type: integer, format: int32, minimum: 0}
                minResources:
                  description: What its queue admits it with. That room is kept for its later members.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    pattern: '^\+?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$'
                queue: {description: The Queue that it is in., type: string, default: default}
                priorityClassName: {description: Its priority among the jobs of its queue., type: string}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                phase: {description: "Pending, Inqueue, Running, Unknown or Completed.", type: string}
                running: {description: Members in that phase., type: integer, format: int32}
                succeeded: {description: Members in that phase., type: integer, format: int32}
                failed: {description: Members in that phase., type: integer, format: int32}
                conditions:
                  description: Scheduled, or else Unschedulable with the cause.
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queues.scheduling.volcano.sh
  annotations:
    helm.sh/resource-policy: keep # Deleting it would delete every Queue.
spec:
  group: scheduling.volcano.sh
  names: {kind: Queue, listKind: QueueList, plural: queues, singular: queue}
  scope: Cluster
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Parent, type: string, jsonPath: .spec.parent}
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Pending, type: integer, jsonPath: .status.pending}
        - {name: Inqueue, type: integer, jsonPath: .status.inqueue}
        - {name: Running, type: integer, jsonPath: .status.running}
      schema:
        openAPIV3Schema:
          type: object
          description: A share of the cluster, for the PodGroups and pods that name it.
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                capability:
                  description: What its jobs never exceed.
                  type: object
                  additionalProperties: &amount
                    x-kubernetes-int-or-string: true
                    pattern: '^\+?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$'
                deserved:
                  description: What it can take back from other queues, which may borrow it while it is idle.
                  type: object
                  additionalProperties: *amount
                guarantee:
                  type: object
                  properties:
                    resource: {description: What is never lent., type: object, additionalProperties: *amount}
                weight:
                  description: Its part of what no queue deserves.
                  type: integer
                  format: int32
                  minimum: 1
                  maximum: 65535
                  default: 1
                priority: {description: A higher one gets that surplus first., type: integer, format: int32}
                reclaimable: {description: "Whether what it has borrowed may be taken back. It may, unless this is false.", type: boolean}
                parent: {description: The Queue whose share it divides with others. Only a queue without children takes jobs., type: string}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                state: {description: "It admits jobs only if this is Open, or empty.", type: string}
                allocated: {description: What its pods on nodes request., type: object, additionalProperties: *amount}
                pending: {description: PodGroups in that phase., type: integer, format: int32}
                inqueue: {description: PodGroups in that phase., type: integer, format: int32}
                running: {description: PodGroups in that phase., type: integer, format: int32}
                unknown: {description: PodGroups in that phase., type: integer, format: int32}
                completed: {description: PodGroups in that phase., type: integer, format: int32}
