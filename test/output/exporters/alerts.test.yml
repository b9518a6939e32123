rule_files:
  - ../../../docs/fleet/alerts.yml
tests:
  - interval: 1m
    input_series:
      - series: stuckwatch_sessions{verdict="stuck",instance="held"}
        values: 0 2 2 2 2 0
      - series: stuckwatch_sessions{verdict="stuck",instance="freed"}
        values: 0 0 0 1 0 0
      - series: stuckwatch_sessions{verdict="open",instance="busy"}
        values: 9x5
      - series: stuckwatch_sessions{verdict="abandoned",instance="quit"}
        values: 0 0 0 1 1 1
      - series: up{job="stuckwatch",instance="off"}
        values: 0x5
      - series: up{job="node",instance="other"}
        values: 0x5
    alert_rule_test:
      - { eval_time: 2m, alertname: AgentStuck, exp_alerts: [] }
      - eval_time: 3m
        alertname: AgentStuck
        exp_alerts:
          - exp_labels: { severity: warning, verdict: stuck, instance: held }
            exp_annotations: { summary: 2 stuck on held }
      - { eval_time: 5m, alertname: AgentStuck, exp_alerts: [] }
      - eval_time: 3m
        alertname: AgentAbandonedItsWait
        exp_alerts:
          - exp_labels: { severity: warning, verdict: abandoned, instance: quit }
            exp_annotations: { summary: 1 ended unfinished on quit }
      - eval_time: 5m
        alertname: StuckwatchDown
        exp_alerts:
          - exp_labels: { severity: warning, job: stuckwatch, instance: "off" }
            exp_annotations: { summary: Nothing watches the agents on off }
