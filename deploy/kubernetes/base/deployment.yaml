apiVersion: apps/v1
kind: Deployment
metadata:
  name: firn
  labels:
    app.kubernetes.io/name: firn
spec:
  # The autoscaler owns `replicas`.
  selector:
    matchLabels:
      app.kubernetes.io/name: firn
  # While Redis is down no new pod becomes ready, so a rollout stalls and the old pods keep their
  # reserves.
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  minReadySeconds: 5
  template:
    metadata:
      labels:
        app.kubernetes.io/name: firn
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7471"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40 # the drain, then the longest deadline of a call
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: firn
          matchLabelKeys: [pod-template-hash]
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: firn
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: firnd
          image: firn
          env:
            - name: FIRN_CONFIG
              value: /etc/firn/config/firnd.conf
            - name: FIRN_INSTANCE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: tcp-nng
              containerPort: 7470
            - name: http
              containerPort: 7471
            - name: grpc
              containerPort: 7472
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          # This never depends on Redis: a restart would drop the reserve.
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests:
              cpu: 250m
              memory: 64Mi
            limits:
              cpu: "2"
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: config
              mountPath: /etc/firn/config
            - name: tokens
              mountPath: /etc/firn/secret
      volumes:
        - name: config
          configMap:
            name: firn
        - name: tokens
          secret:
            secretName: firn-tokens
            defaultMode: 0440
