# The coordinators of one database give the same values, so these rules take the greatest of a job's and never their sum.
groups:
  - name: shoal
    rules:
      # One that has devices and runs nothing, while others keep the fleet busy, only waits for its turn.
      - alert: ShoalCampaignStalled
        expr: |
          max by (job, campaign) (shoal_campaign_idle_seconds) > 30 * 60
          unless (
            (max by (job, campaign) (shoal_campaign_devices) > 0
             unless max by (job, campaign) (shoal_campaign_jobs{state="running"}) > 0)
            and on (job) max by (job) (shoal_devices{state="busy"}) > 0
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Campaign {{ $labels.campaign }} has not moved for {{ $value | humanizeDuration }}"
          description: shoal status tells why its jobs wait.

      - alert: ShoalDeviceQuarantined
        expr: max by (job) (shoal_devices{state="quarantined"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Quarantined devices: {{ $value }}"
          description: shoal agents names them, with the cause.

      - alert: ShoalDeviceSilent
        expr: max by (job) (shoal_devices{state="silent"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Devices that fell silent: {{ $value }}"
          description: The dashboard's fleet view names them.

      # Not rate(): deleting a campaign lowers the totals, and it would take all that is left for new trials.
      - alert: ShoalFailureRateHigh
        expr: |
          (max by (job) (shoal_trials_failed_total) - max by (job) (shoal_trials_failed_total offset 15m))
          / (max by (job) (shoal_trials_total) - max by (job) (shoal_trials_total offset 15m) >= 100)
          > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the last 15 minutes' trials failed"
          description: shoal status CAMPAIGN groups them by cause, each with a command that reproduces it.

      - alert: ShoalCoordinatorDown
        expr: up{job=~"shoal.*"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Coordinator {{ $labels.instance }} gives no metrics"
          description: It or its database is down, or it refuses the token.
