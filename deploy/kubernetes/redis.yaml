# One Redis that syncs every write. It loses nothing in a restart, but Warmer is down meanwhile.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: warmer-redis
spec:
  serviceName: warmer-redis
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: warmer-redis
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: docker.io/library/redis:8
          # At `maxmemory` writes are refused with a clear error, well before the pod would be killed.
          args:
            - redis-server
            - --requirepass
            - $(REDISCLI_AUTH)
            - --appendonly
            - "yes"
            - --appendfsync
            - always
            - --save
            - ""
            - --maxmemory
            - 3gb
            - --maxmemory-policy
            - noeviction
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: warmer, key: REDIS_PASSWORD}
          ports:
            - {name: redis, containerPort: 6379}
          resources:
            requests: {cpu: 500m, memory: 5Gi}
            limits: {memory: 5Gi}
          readinessProbe:
            exec:
              command: [redis-cli, -e, ping]
            periodSeconds: 2
          livenessProbe:
            tcpSocket: {port: redis}
          volumeMounts:
            - {name: data, mountPath: /data}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: warmer-redis
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: warmer-redis
  ports:
    - {name: redis, port: 6379}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: warmer-redis
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: warmer-redis
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: warmer
      ports:
        - port: redis
