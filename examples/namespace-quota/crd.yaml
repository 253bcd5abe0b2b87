apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: namespacequotas.example.com
spec:
  group: example.com
  names: {kind: NamespaceQuota, plural: namespacequotas}
  scope: Cluster # So that those who may write to a namespace cannot raise its quota.
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [cpu]
              properties:
                cpu:
                  x-kubernetes-int-or-string: true
                  pattern: '^[0-9]+(\.[0-9]+|m)?$'
