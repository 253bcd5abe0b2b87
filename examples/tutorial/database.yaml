apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: database
spec:
  volumes:
    - {name: data, persistentVolumeClaim: {claimName: data}}
  containers:
    - name: main
      image: database
