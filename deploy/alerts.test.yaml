# For `promtool test rules`. test/e2e/test_deploy.py runs it beside the rules that the chart renders.
# Each case lists every alert that fires, so it also shows that the others stay quiet. Samples are a minute apart.
rule_files: [rules.json]
tests:
  - name: a healthy pair, with a failover, a queue on the standby and ordinary conflicts
    interval: 1m
    input_series:
      - &a_up {series: 'up{job="usher", instance="a"}', values: 1x30}
      - &b_up {series: 'up{job="usher", instance="b"}', values: 1x30}
      - {series: 'leader_election_master_status{job="usher", instance="a"}', values: 1x18 0x11}
      - {series: 'leader_election_master_status{job="usher", instance="b"}', values: 0x19 1x10}
      - {series: 'scheduler_pending_pods{job="usher", instance="a", queue="active"}', values: 5x30}
      - {series: 'scheduler_pending_pods{job="usher", instance="b", queue="active"}', values: 2000x19 5x10}
      - {series: 'scheduler_schedule_attempts_total{job="usher", instance="a", result="scheduled"}', values: 0+60x18}
      - {series: 'scheduler_schedule_attempts_total{job="usher", instance="a", result="error"}', values: 0+1x18}
      - {series: 'scheduler_schedule_attempts_total{job="usher", instance="b", result="scheduled"}', values: 0x19 60+60x10}
      - {series: 'rest_client_requests_total{job="usher", instance="a", code="201"}', values: 0+60x30}
      - {series: 'rest_client_requests_total{job="usher", instance="a", code="409"}', values: 0+60x30}
      - {series: 'process_start_time_seconds{job="usher", instance="a"}', values: 1x18 2x11}
      - {series: 'usher_bindings_in_doubt{job="usher", instance="a"}', values: 0 3 3 0x27}
      - {series: 'usher_watch_stale{job="usher", instance="a", resource="pods"}', values: 0 1 0x28}
      - {series: 'usher_config_last_reload_successful{job="usher", instance="a"}', values: 1x30}
      - {series: 'usher_shard_restarts_total{job="usher", instance="a"}', values: 1x30}
      - {series: 'usher_events_dropped_total{job="usher", instance="a"}', values: 9x30}
      - {series: 'usher_workers{job="usher", instance="a", state="serving"}', values: 2x30}
      - {series: 'usher_workers{job="usher", instance="a", state="unreachable"}', values: 0x9 1 1 0x18}
      - {series: 'usher_workers_lost_total{job="usher", instance="a"}', values: 0x9 1x20}
      - {series: 'usher_overfilled_nodes_total{job="usher", instance="a"}', values: 0x30}
      - {series: 'usher_server_newer_than_known{job="usher", instance="a", server="1.37", known="1.37"}', values: 0x30}
    promql_expr_test:
      - expr: &fired 'group by (alertname) (max_over_time(ALERTS{alertstate="firing"}[1h]))'
        eval_time: 30m
        exp_samples: []

  - name: both replicas are down, and another scheduler is up
    interval: 1m
    input_series:
      - {series: 'up{job="usher", instance="a"}', values: 0x30}
      - {series: 'up{job="kube-scheduler", instance="c"}', values: 1x30}
    promql_expr_test:
      - {expr: *fired, eval_time: 30m, exp_samples: [{labels: '{alertname="UsherDown"}', value: 1}]}

  - name: one replica is gone, and the other does not take over
    interval: 1m
    input_series:
      - *b_up
      - &b_stands_by {series: 'leader_election_master_status{job="usher", instance="b"}', values: 0x30}
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="UsherNoLeader"}', value: 1}
          - {labels: '{alertname="UsherNoStandby"}', value: 1}

  - name: each replica holds a Lease of its own
    interval: 1m
    input_series:
      - *a_up
      - *b_up
      - &a_leads {series: 'leader_election_master_status{job="usher", instance="a", name="usher"}', values: 1x30}
      - {series: 'leader_election_master_status{job="usher", instance="b", name="other"}', values: 1x30}
    promql_expr_test:
      - {expr: *fired, eval_time: 30m, exp_samples: [{labels: '{alertname="UsherSeveralLeaders"}', value: 1}]}

  - name: the leader has never tried a pod
    interval: 1m
    input_series:
      - *a_up
      - *b_up
      - *a_leads
      - *b_stands_by
      - {series: 'scheduler_pending_pods{job="usher", instance="a", queue="active"}', values: 1x30}
    promql_expr_test:
      - {expr: *fired, eval_time: 30m, exp_samples: [{labels: '{alertname="UsherStalled"}', value: 1}]}

  - name: the API server struggles
    interval: 1m
    input_series:
      - *a_up
      - *b_up
      - *a_leads
      - {series: 'scheduler_pending_pods{job="usher", instance="a", queue="active"}', values: 2000x30}
      - {series: 'scheduler_schedule_attempts_total{job="usher", instance="a", result="scheduled"}', values: 0+60x30}
      - {series: 'scheduler_schedule_attempts_total{job="usher", instance="a", result="error"}', values: 0+6x30}
      - {series: 'rest_client_requests_total{job="usher", instance="a", code="201"}', values: 0+60x30}
      - {series: 'rest_client_requests_total{job="usher", instance="a", code="<error>"}', values: 0+6x30}
      - {series: 'usher_bindings_in_doubt{job="usher", instance="a"}', values: 3x30}
      - {series: 'usher_watch_stale{job="usher", instance="a", resource="nodes"}', values: 1x30}
      - {series: 'usher_events_dropped_total{job="usher", instance="a"}', values: 0+9x30}
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="UsherApiErrors"}', value: 1}
          - {labels: '{alertname="UsherBacklog"}', value: 1}
          - {labels: '{alertname="UsherBindingsInDoubt"}', value: 1}
          - {labels: '{alertname="UsherEventsDropped"}', value: 1}
          - {labels: '{alertname="UsherSchedulingErrors"}', value: 1}
          - {labels: '{alertname="UsherWatchStale"}', value: 1}

  - name: a bad file, a failed shard and a crash loop
    interval: 1m
    input_series:
      - *a_up
      - *b_up
      - {series: 'usher_config_last_reload_successful{job="usher", instance="a"}', values: 1x9 0x20}
      - {series: 'usher_shard_restarts_total{job="usher", instance="a"}', values: 0x9 1x20}
      - {series: 'process_start_time_seconds{job="usher", instance="b"}', values: 1x4 2x4 3x4 4x15}
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="UsherConfigRefused"}', value: 1}
          - {labels: '{alertname="UsherRestarting"}', value: 1}
          - {labels: '{alertname="UsherShardRestarted"}', value: 1}

  - name: one worker is refused, and another comes and goes
    interval: 1m
    input_series:
      - *a_up
      - *b_up
      - {series: 'usher_workers{job="usher", instance="a", state="refused"}', values: 1x30}
      - {series: 'usher_workers_lost_total{job="usher", instance="a"}', values: 0+1x30}
    promql_expr_test:
      - expr: *fired
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="UsherWorkersFailing"}', value: 1}
          - {labels: '{alertname="UsherWorkersUnusable"}', value: 1}

  - name: the control plane is upgraded past usher, which is one alert for both replicas
    interval: 1m
    input_series:
      - *a_up
      - *b_up
      - {series: 'usher_server_newer_than_known{job="usher", instance="a", server="1.39", known="1.37"}', values: 1x30}
      - {series: 'usher_server_newer_than_known{job="usher", instance="b", server="1.39", known="1.37"}', values: 1x30}
    promql_expr_test:
      - {expr: *fired, eval_time: 30m, exp_samples: [{labels: '{alertname="UsherServerNewerThanKnown"}', value: 1}]}
    alert_rule_test:
      - alertname: UsherServerNewerThanKnown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: usher, server: "1.39", known: "1.37", severity: warning}
            exp_annotations:
              summary: The API server is newer than the rules that usher follows.
              description: >-
                The server is Kubernetes 1.39, and usher follows the rules up to 1.37.
                It may place pods against a newer rule. Restart usher, and upgrade it if that does not help.

  - name: a node is overfilled once, also before a replica's first scrape, and a gap in the scrapes repeats nothing
    interval: 1m
    input_series:
      - {series: 'up{job="usher", instance="a"}', values: 1x60}
      - {series: 'up{job="usher", instance="b"}', values: 1x60}
      - {series: 'usher_overfilled_nodes_total{job="usher", instance="a"}', values: 0x19 1x20 stale _ _ 1x16}
      - {series: 'usher_overfilled_nodes_total{job="usher", instance="b"}', values: _x20 2x40}
    promql_expr_test:
      - {expr: *fired, eval_time: 60m, exp_samples: [{labels: '{alertname="UsherNodesOverfilled"}', value: 1}]}
      - {expr: &firing 'group by (instance) (ALERTS{alertstate="firing"})', eval_time: 19m, exp_samples: []}
      - expr: *firing
        eval_time: 22m
        exp_samples: [{labels: '{instance="a"}', value: 1}, {labels: '{instance="b"}', value: 1}]
      - {expr: 'max_over_time(ALERTS[23m])', eval_time: 60m, exp_samples: []}

  - name: samples of load that have expired or never came, but not those of a few new nodes
    interval: 1m
    input_series:
      - {series: 'up{job="usher", instance="a"}', values: 1x60}
      - {series: 'usher_load_sample_nodes{job="usher", instance="a", state="fresh"}', values: 90x19 0x19 0x20}
      - {series: 'usher_load_sample_nodes{job="usher", instance="a", state="expired"}', values: 0x19 90x19 0x20}
      - {series: 'usher_load_sample_nodes{job="usher", instance="a", state="missing"}', values: 10x19 10x19 100x20}
    promql_expr_test:
      - {expr: &stale 'group(ALERTS{alertname="UsherLoadSamplesStale", alertstate="firing"})', eval_time: 19m,
         exp_samples: []}
      - {expr: *stale, eval_time: 35m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: *stale, eval_time: 60m, exp_samples: [{labels: '{}', value: 1}]}

  - name: rebalancing that has stopped, but not while it rests
    interval: 1m
    input_series:
      - {series: 'up{job="usher", instance="a"}', values: 1x60}
      - {series: 'usher_rebalancing_state{job="usher", instance="a", state="resting"}', values: 1x19 0x40}
      - {series: 'usher_rebalancing_state{job="usher", instance="a", state="stopped"}', values: 0x19 1x29 0x10}
    promql_expr_test:
      - {expr: &stopped 'group(ALERTS{alertname="UsherRebalancingStopped"})', eval_time: 19m, exp_samples: []}
      - {expr: *stopped, eval_time: 21m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: *stopped, eval_time: 55m, exp_samples: []}
