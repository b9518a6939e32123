groups:
  - name: stuckwatch
    rules:
      - alert: AgentStuck
        expr: stuckwatch_sessions{verdict="stuck"} > 0
        # Time for `--kill` or `--on-stuck` to free it.
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value }} stuck on {{ $labels.instance }}'
      - alert: AgentAbandonedItsWait
        expr: stuckwatch_sessions{verdict="abandoned"} > 0
        labels:
          severity: warning
        annotations:
          summary: '{{ $value }} ended unfinished on {{ $labels.instance }}'
      - alert: AgentBlocked
        expr: stuckwatch_sessions{verdict="blocked"} > 0
        labels:
          severity: warning
        annotations:
          summary: '{{ $value }} blocked on {{ $labels.instance }}'
      - alert: StuckwatchDown
        expr: up{job="stuckwatch"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'Nothing watches the agents on {{ $labels.instance }}'
