apiVersion: v1
kind: Service
metadata:
  name: shoal-coordinator
spec:
  selector: {app.kubernetes.io/name: shoal-coordinator}
  ports:
    - {name: agents, port: 7461, targetPort: agents}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shoal-coordinator
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: shoal-coordinator}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shoal-coordinator
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: shoal-coordinator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: shoal-coordinator}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: shoal-coordinator}
      containers:
        - name: coordinator
          image: shoal
          args:
            - shoal
            - serve
            - --listen=tls+tcp://0.0.0.0:7461
            - --cert=/etc/shoal/coordinator.crt
            - --key=/etc/shoal/coordinator.key
          envFrom:
            - secretRef: {name: shoal-database}
          ports:
            - {name: agents, containerPort: 7461}
          readinessProbe:
            tcpSocket: {port: agents}
          resources:
            requests: {cpu: 1, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: access, mountPath: /etc/shoal, readOnly: true}
      volumes:
        - name: access
          secret: {secretName: shoal-coordinator, defaultMode: 0440}
