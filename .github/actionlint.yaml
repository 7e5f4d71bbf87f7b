self-hosted-runner:
  labels: [rocm]
