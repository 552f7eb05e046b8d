apiVersion: v1
kind: Service
metadata:
  name: firn-redis
spec:
  ports:
    - name: tcp-sentinel
      port: 26379
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: firn-redis
spec:
  replicas: 3
  minReadySeconds: 15
  template:
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: firn-redis
      containers:
        - name: redis
          command: [sh, /scripts/start.sh, redis]
          volumeMounts:
            - name: scripts
              mountPath: /scripts
        - name: sentinel
          image: redis:8
          command: [sh, /scripts/start.sh, sentinel]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef:
                  name: firn-redis
                  key: password
          ports:
            - name: tcp-sentinel
              containerPort: 26379
          readinessProbe:
            exec:
              command: [redis-cli, -e, -p, "26379", ping]
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 50m
              memory: 32Mi
            limits:
              cpu: 500m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
            - name: scripts
              mountPath: /scripts
      volumes:
        - name: scripts
          configMap:
            name: firn-redis
