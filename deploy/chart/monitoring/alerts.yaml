# For a Prometheus without the operator, `spec` is a rule file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: usher
spec:
  groups:
    - name: usher
      rules:
        - alert: UsherDown
          expr: absent(up{job="usher"} == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica of usher can be scraped.
            description: Look at the pods. If they are ready, look at the scraper's token and network policies.

        - alert: UsherNoLeader
          expr: max by (job) (leader_election_master_status{job="usher"}) == 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No replica of usher leads.
            description: See who holds the Lease, and whether the logs show that writes to it fail.

        - alert: UsherSeveralLeaders
          expr: sum by (job) (leader_election_master_status{job="usher"}) > 1
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: Several replicas of usher lead, and may overcommit nodes.
            description: Check that all replicas name the same Lease.

        - alert: UsherNoStandby
          expr: sum by (job) (up{job="usher"}) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Only one replica of usher is up.
            description: A failover would have to wait for a new pod. See why the other one is missing.

        - alert: UsherRestarting
          expr: changes(process_start_time_seconds{job="usher"}[30m]) > 2
          labels: {severity: warning}
          annotations:
            summary: usher keeps restarting.
            description: The previous log of {{ $labels.instance }} says why it ended, unless it ran out of memory.

        # A standby has a queue too, and never works on it.
        - alert: UsherStalled
          expr: >-
            scheduler_pending_pods{job="usher", queue="active"} > 0
            and on (instance) leader_election_master_status{job="usher"} == 1
            unless on (instance) rate(scheduler_schedule_attempts_total{job="usher"}[5m]) > 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: Pods wait, and usher tries none of them.
            description: Read the log of {{ $labels.instance }}, then delete its pod so that the standby takes over.

        - alert: UsherWatchStale
          expr: usher_watch_stale{job="usher"} == 1
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: usher may be deciding on an old view of the cluster.
            description: >-
              {{ $labels.instance }} cannot show that its watch of {{ $labels.resource }} is current. Its log says why.
              Look for an API server that has lost etcd, a gateway that refuses watches, or a right that is gone.

        - alert: UsherBacklog
          expr: >-
            scheduler_pending_pods{job="usher", queue="active"} > 1000
            and on (instance) leader_election_master_status{job="usher"} == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Pods arrive faster than usher binds them.
            description: Look at clientConnection.qps, the API server's latency and how busy the shards are.

        - alert: UsherSchedulingErrors
          expr: >-
            sum by (job, profile) (rate(scheduler_schedule_attempts_total{job="usher", result="error"}[5m]))
            / sum by (job, profile) (rate(scheduler_schedule_attempts_total{job="usher"}[5m])) > 0.05
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Over 5% of scheduling attempts end in an error.
            description: The FailedScheduling Events of the profile {{ $labels.profile }} give the errors.

        # 404, 409 and 410 are ordinary answers.
        - alert: UsherApiErrors
          expr: >-
            sum by (job, instance) (rate(rest_client_requests_total{job="usher", code!~"2..|404|409|410"}[5m]))
            / sum by (job, instance) (rate(rest_client_requests_total{job="usher"}[5m])) > 0.05
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Over 5% of usher's requests to the API server fail.
            description: For 401 or 403, check the credentials and RBAC of {{ $labels.instance }}; else the API server.

        - alert: UsherBindingsInDoubt
          expr: usher_bindings_in_doubt{job="usher"} > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: usher cannot learn whether some bindings took effect.
            description: Their room stays reserved. Check the path from {{ $labels.instance }} to the API server.

        # increase() misses what a new replica has counted before its first scrape.
        - alert: UsherNodesOverfilled
          expr: >-
            increase(usher_overfilled_nodes_total{job="usher"}[15m]) > 0
            or (usher_overfilled_nodes_total{job="usher"} > 0
            unless last_over_time(usher_overfilled_nodes_total{job="usher"}[1h] offset 15m))
          labels: {severity: warning}
          annotations:
            summary: usher and another scheduler have given a node more than it has.
            description: >-
              The kubelet fails the pods that do not fit. The NodeOverfilled Events and the log of
              {{ $labels.instance }} name the nodes. Give each scheduler its own nodes, as the chart's fence does.

        - alert: UsherServerNewerThanKnown
          expr: max by (job, server, known) (usher_server_newer_than_known{job="usher"}) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The API server is newer than the rules that usher follows.
            description: >-
              The server is Kubernetes {{ $labels.server }}, and usher follows the rules up to {{ $labels.known }}.
              It may place pods against a newer rule. Restart usher, and upgrade it if that does not help.

        - alert: UsherConfigRefused
          expr: usher_config_last_reload_successful{job="usher"} == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: usher refused its changed configuration, and runs on the old one.
            description: The log of {{ $labels.instance }} names the field. With an invalid file, no new pod can start.

        - alert: UsherLoadSamplesStale
          expr: >-
            max by (job) (sum by (job, instance) (usher_load_sample_nodes{job="usher", state!="fresh"})
            / sum by (job, instance) (usher_load_sample_nodes{job="usher"})) > 0.2
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: More than a fifth of the nodes have no fresh sample of their load.
            description: >-
              MeasuredLoad judges those by requests. Check `kubectl top nodes`, the nodes' clocks, and usher's right to
              list metrics.k8s.io.

        - alert: UsherRebalancingStopped
          expr: usher_rebalancing_state{job="usher", state="stopped"} == 1
          labels: {severity: warning}
          annotations:
            summary: A move has failed, and usher moves no pod for a while.
            description: The status page and the log of {{ $labels.instance }} say which pod, and why.

        - alert: UsherShardRestarted
          expr: increase(usher_shard_restarts_total{job="usher"}[15m]) > 0
          labels: {severity: warning}
          annotations:
            summary: A shard failed and was replaced.
            description: This is a bug. Report it with the log of {{ $labels.instance }}.

        - alert: UsherWorkersUnusable
          expr: sum by (job, instance) (usher_workers{job="usher", state=~"unreachable|refused|stuck"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The leader cannot use some of its workers.
            description: Others have their nodes. The log of {{ $labels.instance }} says why.

        - alert: UsherWorkersFailing
          expr: increase(usher_workers_lost_total{job="usher"}[15m]) > 3
          labels: {severity: warning}
          annotations:
            summary: The leader keeps losing workers.
            description: Each loss pauses scheduling. Look at the workers' restarts, CPU limits and network.

        - alert: UsherEventsDropped
          expr: increase(usher_events_dropped_total{job="usher"}[15m]) > 0
          labels: {severity: info}
          annotations:
            summary: usher dropped Events that it could not write in time.
            description: Placements are not affected. Look at clientConnection.qps and the API server's latency.
