apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: firn-redis
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: firn-redis
