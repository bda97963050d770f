# For promtool test rules.
rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - name: a campaign stalls with no device or a stuck job, but not while it moves or waits for its turn
    interval: 1m
    input_series:
      - {series: 'shoal_devices{job="shoal", state="busy"}', values: 2x60}
      - {series: 'shoal_campaign_idle_seconds{job="shoal", campaign="alone", instance="a"}', values: 0+60x60}
      - {series: 'shoal_campaign_idle_seconds{job="shoal", campaign="alone", instance="b"}', values: 0+60x60}
      - {series: 'shoal_campaign_devices{job="shoal", campaign="alone"}', values: 0x60}
      - {series: 'shoal_campaign_idle_seconds{job="shoal", campaign="stuck"}', values: 0+60x60}
      - {series: 'shoal_campaign_devices{job="shoal", campaign="stuck"}', values: 2x60}
      - {series: 'shoal_campaign_jobs{job="shoal", campaign="stuck", state="running"}', values: 1x60}
      - {series: 'shoal_campaign_idle_seconds{job="shoal", campaign="waiting"}', values: 0+60x60}
      - {series: 'shoal_campaign_devices{job="shoal", campaign="waiting"}', values: 2x60}
      - {series: 'shoal_campaign_jobs{job="shoal", campaign="waiting", state="running"}', values: 0x60}
      - {series: 'shoal_campaign_idle_seconds{job="shoal", campaign="moving"}', values: 3x60}
      - {series: 'shoal_devices{job="shoal-2", state="busy"}', values: 0x60}
      - {series: 'shoal_campaign_idle_seconds{job="shoal-2", campaign="untaken"}', values: 0+60x60}
      - {series: 'shoal_campaign_devices{job="shoal-2", campaign="untaken"}', values: 2x60}
    alert_rule_test:
      - {eval_time: 35m, alertname: ShoalCampaignStalled, exp_alerts: []}
      - eval_time: 40m
        alertname: ShoalCampaignStalled
        exp_alerts:
          - exp_labels: {job: shoal, campaign: alone, severity: warning}
            exp_annotations:
              summary: Campaign alone has not moved for 40m 0s
              description: &stalled shoal status tells why its jobs wait.
          - exp_labels: {job: shoal, campaign: stuck, severity: warning}
            exp_annotations: {summary: Campaign stuck has not moved for 40m 0s, description: *stalled}
          - exp_labels: {job: shoal-2, campaign: untaken, severity: warning}
            exp_annotations: {summary: Campaign untaken has not moved for 40m 0s, description: *stalled}

  - name: a quarantine counts once, and a short one not at all
    interval: 1m
    input_series:
      - {series: 'shoal_devices{job="shoal", instance="a", state="quarantined"}', values: 1x14 0x20}
      - {series: 'shoal_devices{job="shoal", instance="b", state="quarantined"}', values: 1x14 0x20}
      - {series: 'shoal_devices{job="shoal-2", state="quarantined"}', values: 1 1 0x30}
    alert_rule_test:
      - eval_time: 12m
        alertname: ShoalDeviceQuarantined
        exp_alerts:
          - exp_labels: {job: shoal, severity: warning}
            exp_annotations:
              summary: "Quarantined devices: 1"
              description: shoal agents names them, with the cause.
      - {eval_time: 25m, alertname: ShoalDeviceQuarantined, exp_alerts: []}

  - name: silent devices
    interval: 1m
    input_series:
      - {series: 'shoal_devices{job="shoal", state="silent"}', values: 0x4 3x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: ShoalDeviceSilent, exp_alerts: []}
      - eval_time: 15m
        alertname: ShoalDeviceSilent
        exp_alerts:
          - exp_labels: {job: shoal, severity: warning}
            exp_annotations:
              summary: "Devices that fell silent: 3"
              description: The dashboard's fleet view names them.

  - name: many failures, but not a small share, a handful of trials or a deleted campaign
    interval: 1m
    input_series:
      - {series: 'shoal_trials_total{job="shoal"}', values: 0+100x40}
      - {series: 'shoal_trials_failed_total{job="shoal"}', values: 0+50x40}
      - {series: 'shoal_trials_total{job="shoal-sound"}', values: 0+100x40}
      - {series: 'shoal_trials_failed_total{job="shoal-sound"}', values: 0+10x40}
      - {series: 'shoal_trials_total{job="shoal-slow"}', values: 0+2x40}
      - {series: 'shoal_trials_failed_total{job="shoal-slow"}', values: 0+2x40}
      - {series: 'shoal_trials_total{job="shoal-deleted"}', values: 9000x17 4000x22}
      - {series: 'shoal_trials_failed_total{job="shoal-deleted"}', values: 5000x17 2000x22}
    alert_rule_test:
      - eval_time: 30m
        alertname: ShoalFailureRateHigh
        exp_alerts:
          - exp_labels: {job: shoal, severity: warning}
            exp_annotations:
              summary: 50% of the last 15 minutes' trials failed
              description: shoal status CAMPAIGN groups them by cause, each with a command that reproduces it.

  - name: a coordinator is down, but not another program
    interval: 1m
    input_series:
      - {series: 'up{job="shoal", instance="a"}', values: 1 0x10}
      - {series: 'up{job="shoal", instance="b"}', values: 1x11}
      - {series: 'up{job="node", instance="c"}', values: 0x11}
    alert_rule_test:
      - eval_time: 10m
        alertname: ShoalCoordinatorDown
        exp_alerts:
          - exp_labels: {job: shoal, instance: a, severity: critical}
            exp_annotations:
              summary: Coordinator a gives no metrics
              description: It or its database is down, or it refuses the token.
