# What all agents share: a patch for each Deployment of agents.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    # A full cluster has no GPU for an extra pod.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          args:
            - shoal-agent
            - --coordinator=tls+tcp://shoal-coordinator:7461
            - --ca=/etc/shoal/coordinator.crt
            - --token-file=/etc/shoal/agent.token
            - --cache-size=1G
            - --compilers=$(CORES)
            - $(WORK)
          env:
            # A container sees all the node's cores.
            - name: CORES
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          resources:
            requests: {cpu: 4, memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: access, mountPath: /etc/shoal, readOnly: true}
            - {name: home, mountPath: /var/lib/shoal}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: access
          secret: {secretName: shoal-agent, defaultMode: 0440}
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
