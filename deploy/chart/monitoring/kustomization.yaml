# Lets Kustomize read the chart's alerts and dashboard where they are.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kube-system
labels:
  - pairs: {app.kubernetes.io/name: usher, app.kubernetes.io/instance: usher}
resources: [alerts.yaml]
configMapGenerator:
  - name: usher-dashboard
    files: [usher.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
