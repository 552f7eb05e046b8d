apiVersion: apps/v1
kind: Deployment
metadata:
  name: firn
spec:
  template:
    spec:
      containers:
        - name: firnd
          env:
            - name: FIRN_REDIS_URL
              value: redis://firn-redis-0.firn-redis:6379
            - name: FIRN_REDIS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: firn-redis
                  key: password
