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
              value: redis-sentinel://firn-redis-0.firn-redis:26379,firn-redis-1.firn-redis:26379,firn-redis-2.firn-redis:26379/firn
            - name: FIRN_REDIS_SENTINEL_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: firn-redis
                  key: password
