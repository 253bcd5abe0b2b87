apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [usher.yaml]
