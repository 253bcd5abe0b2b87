# Written by deploy/kustomize/generate. Change the chart, not this file.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: usher
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: usher
    app.kubernetes.io/name: usher
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: usher
      app.kubernetes.io/instance: "usher"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: usher
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: usher
    app.kubernetes.io/name: usher
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: usher
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: usher
    app.kubernetes.io/name: usher
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    leaderElection:
      resourceName: usher
      resourceNamespace: kube-system
    profiles:
    - schedulerName: usher
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: usher
  labels:
    app.kubernetes.io/instance: usher
    app.kubernetes.io/name: usher
rules:
  # What decisions rest on.
  - apiGroups: [""]
    resources: [nodes, pods, namespaces, services, replicationcontrollers]
    verbs: [list, watch]
  - {apiGroups: [apps], resources: [replicasets, statefulsets], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  # Volumes and devices, with the rights that kube-scheduler has to them.
  - {apiGroups: [""], resources: [persistentvolumes, persistentvolumeclaims], verbs: [get, list, watch, patch, update]}
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
    verbs: [get, list, watch]
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices], verbs: [get, list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [devicetaintrules], verbs: [get, list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, watch, patch, update]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [create, delete]} # For extended resources.
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims/status], verbs: [get, patch, update]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims/binding], verbs: [patch, update]} # Checked from 1.36.
  - {apiGroups: [""], resources: [pods/finalizers], verbs: [update]}
  # Gangs.
  - {apiGroups: [scheduling.k8s.io, scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io, scheduling.x-k8s.io], resources: [podgroups/status], verbs: [patch]}
  # Volcano's groups, which have no status subresource, their priorities, and queues.
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [list, watch, patch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues/status], verbs: [patch]}
  # Binding, preempting and reporting.
  - {apiGroups: [""], resources: [pods], verbs: [get, delete]}
  - {apiGroups: [""], resources: [pods/binding], verbs: [create]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
  # Checking who calls the HTTPS port.
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: usher
  labels:
    app.kubernetes.io/instance: usher
    app.kubernetes.io/name: usher
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: usher}
subjects:
  - {kind: ServiceAccount, name: usher, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: usher-election
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: usher
    app.kubernetes.io/name: usher
rules:
  # RBAC cannot limit a create to one name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: ["usher"]
    verbs: [get, list, watch, update]
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: usher-client-ca
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: usher
    app.kubernetes.io/name: usher
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [extension-apiserver-authentication], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: usher-client-ca
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: usher
    app.kubernetes.io/name: usher
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: usher-client-ca}
subjects:
  - {kind: ServiceAccount, name: usher, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: usher-election
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: usher
    app.kubernetes.io/name: usher
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: usher-election}
subjects:
  - {kind: ServiceAccount, name: usher, namespace: kube-system}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: usher
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: usher
    app.kubernetes.io/name: usher
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: usher
      app.kubernetes.io/instance: "usher"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: usher
        app.kubernetes.io/name: usher
      annotations:
        checksum/fixed-config: f1a9692cdf06425aebc3c029bff078667acfa419c499a8b4dd3c99286a1cca68
    spec:
      serviceAccountName: usher
      terminationGracePeriodSeconds: 30 # usher hands over first, and spends the rest on unwritten Events.
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      priorityClassName: "system-cluster-critical"
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          maxSkew: 1
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: usher
              app.kubernetes.io/instance: "usher"
        - topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          maxSkew: 1
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: usher
              app.kubernetes.io/instance: "usher"
      containers:
        - name: usher
          image: "usher:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [usher]
          startupProbe:
            httpGet: {scheme: HTTPS, port: https, path: /livez}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /livez}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            periodSeconds: 2
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          args:
            - --config=/etc/usher/config.yaml
          ports:
            - {name: https, containerPort: 10259}
          volumeMounts:
            # The whole folder: the kubelet never updates a subPath.
            - {name: config, mountPath: /etc/usher, readOnly: true}
      volumes:
        - name: config
          configMap: {name: usher}
