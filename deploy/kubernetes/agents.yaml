# What differs between the agents; agent-pod.yaml adds the rest. A GPU agent names its device, so that one that cannot
# open the GPU fails and does not tune the CPU.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shoal-agent-nvidia
  labels: {app.kubernetes.io/component: agent}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: shoal-agent-nvidia}
  template:
    metadata:
      labels: {app.kubernetes.io/name: shoal-agent-nvidia}
    spec:
      # Where NVIDIA's container runtime is not the default, add runtimeClassName: nvidia.
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: agent
          image: shoal-cuda
          env:
            - {name: WORK, value: "--device=cuda:0"}
          resources:
            limits: {nvidia.com/gpu: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shoal-agent-amd
  labels: {app.kubernetes.io/component: agent}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: shoal-agent-amd}
  template:
    metadata:
      labels: {app.kubernetes.io/name: shoal-agent-amd}
    spec:
      securityContext:
        # /dev/kfd keeps the node's group. Add the number of `render` there, which varies; 44 is Debian's `video`.
        supplementalGroups: [44]
      tolerations:
        - {key: amd.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: agent
          image: shoal-rocm
          env:
            - {name: WORK, value: "--device=hip:0"}
          resources:
            limits: {amd.com/gpu: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shoal-builder
  labels: {app.kubernetes.io/component: agent}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: shoal-builder}
  template:
    metadata:
      labels: {app.kubernetes.io/name: shoal-builder}
    spec:
      containers:
        - name: agent
          # The image of the agents that it compiles for, since the compilers must match: shoal-rocm for AMD.
          image: shoal-cuda
          env:
            - {name: WORK, value: --build-only}
            # CUDA images ask for every GPU of the node.
            - {name: NVIDIA_VISIBLE_DEVICES, value: void}
