# All made up. Times are days ago; the keys are those of Story in script.py.
stories:
  # One bug behind many issues, filed within hours.
  - &port
    suite: tests/cluster/test_replication.py::TestReplication
    tests: [test_follower_catches_up, test_follower_truncates_divergent_log, test_acks_all_waits_for_replicas,
            test_replica_rejoins_after_partition, test_high_watermark_advances, test_snapshot_transfer]
    cause: port
    fails_on: [linux]
    began: 19
    filed: 12
    labels: ["area: cluster", "priority: high"]
    cc: [demo-cluster-dev, demo-oncall, made-up/cluster]
  - <<: *port
    suite: tests/cluster/test_membership.py::TestMembership
    tests: [test_add_node, test_remove_node, test_rolling_restart_keeps_quorum, test_learner_is_promoted]
  - <<: *port
    tests: [test_leader_failover_keeps_committed_records]
    fails_on: [linux, macos]
    platforms: linux
    rate: 0.2
    assignee: demo-cluster-dev
    labels: ["area: cluster", "priority: high", triaged]
    fix_title: Let the kernel choose test ports
    remarks:
      - [11, "github-actions[bot]", "Another case of trunk flakiness has been found [here](https://github.example/made-up/tidepool/actions/runs/8968). The list of platforms [linux] does not appear to contain all the recently affected platforms [macos]."]
      - [9, "github-actions[bot]", "Another case of trunk flakiness has been found [here](https://github.example/made-up/tidepool/actions/runs/8974). The list of platforms [linux] does not appear to contain all the recently affected platforms [macos]."]
      - [4, demo-cluster-dev, "`pick_free_port()` closes its socket before the node binds, so a parallel worker can take the port in between.\n\nTwo ways out:\n\n1. Bind to port 0 and read the port back.\n2. Pass the open socket to the node.\n\nI am going with the first."]

  # Repaired, and ready to come back.
  - suite: tests/storage/test_compaction.py::TestCompaction
    tests: [test_drops_superseded_keys, test_keeps_tombstones_until_expiry, test_merges_small_segments,
            test_resumes_after_crash, test_reader_survives_compaction]
    cause: locked
    fails_on: [windows]
    rate: 0.25
    began: 62
    filed: 48
    fixed: 16
    assignee: demo-storage-dev
    labels: ["area: storage", triaged]
    cc: [demo-storage-dev, demo-windows-dev, made-up/storage]
    fix_title: Unmap a segment before deleting it
    remarks:
      - [18, demo-windows-dev, "Windows will not delete a file that is still mapped. The index keeps its `mmap` open."]

  # Re-enabled too soon.
  - suite: tests/cluster/test_election.py::TestElection
    tests: [test_split_vote_resolves, test_prevote_prevents_disruption]
    cause: election
    fails_on: [macos]
    rate: 0.15
    filed: 74
    closed: 33
    reopened: 21
    assignee: demo-cluster-dev
    labels: ["area: cluster", triaged]
    cc: [demo-cluster-dev, made-up/cluster]
    remarks:
      - [33.01, demo-cluster-dev, "I ran this 200 times on my Linux machine without a failure. Closing."]
      - [21.01, demo-oncall, "It is back, and only on macOS, where the runners are slower."]

  - suite: tests/consumer/test_groups.py::TestRebalance
    tests: [test_member_joins_during_rebalance, test_member_leaves_during_rebalance, test_sticky_assignment,
            test_generation_is_fenced, test_heartbeat_expiry_triggers_rebalance]
    title: DISABLED MULTIPLE flaky tests in tests/consumer/test_groups.py
    one_issue: true
    cause: iteration
    fails_on: [linux, macos]
    rate: 0.08
    began: 40
    filed: 27
    labels: ["area: consumer"]
    cc: [demo-client-dev, made-up/clients]

  - suite: tests/client/test_async_producer.py::TestAsyncProducer
    tests: [test_close_flushes_pending, test_cancel_during_send, test_backpressure_blocks_send]
    title: "DISABLED {file}::{suite}::{test}"
    cause: loop
    began: 11
    filed: 3
    rate: 0.1
    author: demo-client-dev
    assignee: demo-client-dev
    labels: ["area: client", triaged]
    cc: [made-up/clients]

  # Fixed and re-enabled.
  - suite: tests/net/test_tls.py::TestTls
    tests: [test_mutual_auth, test_session_resumption, test_rejects_wrong_hostname, test_reload_certificate]
    cause: certificate
    rate: 1
    began: 58
    filed: 57
    fixed: 53
    closed: 52
    author: demo-oncall
    assignee: demo-net-dev
    labels: ["area: network", triaged]
    cc: [demo-net-dev]
    fix_title: Make test certificates at run time
  - suite: tests/test_quota.py::TestTokenBucket
    tests: [test_burst_is_allowed, test_refill_is_gradual, test_quota_is_per_client]
    cause: clock
    fails_on: [windows]
    rate: 0.3
    filed: 81
    fixed: 24
    closed: 4
    assignee: demo-windows-dev
    labels: ["area: broker", triaged]
    cc: [demo-windows-dev]
    fix_title: Allow for a clock that has not ticked

  # Repaired too lately to be sure.
  - suite: tests/storage/test_recovery.py::TestRecovery
    tests: [test_torn_write_is_truncated, test_index_is_rebuilt]
    cause: checksum
    fails_on: [linux]
    rate: 0.06
    filed: 36
    fixed: 8
    assignee: demo-storage-dev
    labels: ["area: storage", "priority: high", triaged]
    cc: [demo-storage-dev, made-up/storage]
    fix_title: Sync the segment before its index

  # Forgotten.
  - suite: tests/test_topics.py::TestManyTopics
    tests: [test_create_ten_thousand_topics, test_list_is_paged]
    cause: files
    fails_on: [macos]
    rate: 1
    began: 140
    filed: 130
    labels: ["area: broker"]
  - suite: tests/test_topics.py::TestManyTopics
    tests: [test_legacy_topic_names]
    cause: files
    fails_on: [macos]
    filed: 70
    removed: 41
    labels: ["area: broker"]
    cc: [demo-oncall]

  # The same words, and nothing in common.
  - suite: tests/consumer/test_delivery.py::TestDelivery
    tests: ["test_at_least_once[batch-1]", "test_at_least_once[batch-64]", test_ordering_within_partition]
    title: "DISABLED {file}::{suite}::{test}"
    cause: count
    rate: 0.05
    filed: 44
    labels: ["area: consumer"]
    cc: [demo-client-dev, demo-oncall]

  # Disables that do not work as meant.
  - suite: tests/test_metrics.py::TestExporter
    tests: [test_lag_gauge]
    cause: metric
    fails_on: [linux]
    filed: 9
    skipped: false
    author: demo-oncall
    labels: ["area: broker"]
    cc: [demo-oncall]
  - suite: tests/test_metrics.py::TestExporter
    tests: [test_scrape_endpoint]
    cause: metric
    fails_on: [linux]
    filed: 5
    skipped: false
    author: demo-visitor
  - suite: tests/test_metrics.py::TestExporter
    tests: [test_histogram_buckets]
    cause: metric
    fails_on: [windows]
    platforms: windwos
    filed: 6
    skipped: false
    author: demo-windows-dev
    cc: [demo-windows-dev]

  # Failing, with no issue.
  - suite: tests/codec/test_zstd.py::TestZstd
    tests: [test_round_trip, test_dictionary_training, test_streaming_frames]
    cause: zstd
    rate: 1
    began: 1.5
  - suite: tests/cluster/test_membership.py::TestMembership
    tests: [test_decommission_drains_partitions, test_duplicate_node_id_is_refused]
    cause: port
    fails_on: [linux]
    began: 19
    rate: 0.3
  - suite: tests/cluster/test_election.py::TestElection
    tests: [test_lease_expiry, test_old_leader_steps_down]
    cause: election
    fails_on: [macos]
    rate: 0.06
    mark:
      text: '@pytest.mark.flaky(reruns=1, reason="Elections are slow on macOS")'
      added: 96
      by: demo-cluster-dev
      skips_on: []
  - suite: tests/consumer/test_offsets.py::TestOffsets
    tests: [test_commit_during_rebalance, test_seek_to_timestamp]
    cause: iteration
    began: 40
    rate: 0.04
  - suite: tests/storage/test_retention.py::TestRetention
    tests: [test_deletes_by_age, test_deletes_by_size, test_keeps_active_segment]
    cause: locked
    fails_on: [windows]
    began: 62
    fixed: 16
    rate: 0.05

  - suite: tests/test_admin.py::TestAdminApi
    tests: [test_describe_cluster, test_alter_config]
    title: "DISABLED {file}::{suite}"
    one_issue: true
    platforms: windows
    filed: 30
    author: demo-windows-dev
    assignee: demo-windows-dev
    labels: ["area: broker", triaged]

  # Healthy on trunk.
  - suite: tests/test_topics.py::TestTopicConfig
    tests: [test_default_retention]
    cause: setting
    began: 0
  - suite: tests/test_topics.py::TestManyTopics
    tests: [test_create, test_delete, test_rename]

  # The command line's tests run in random order, and without retries.
  - &cli
    suite: tests/cli/test_profiles.py::TestProfiles
    tests: [test_switch_profile, test_list_profiles, test_unknown_profile, test_profile_from_environment]
    shuffled: true
  - <<: *cli
    suite: tests/cli/test_produce.py::TestProduce
    tests: [test_reads_stdin, test_keyed_records, test_rejects_empty_topic]
  - <<: *cli
    suite: tests/cli/test_produce.py::TestProduce
    tests: [test_uses_default_broker]
    cause: profile
    after: test_switch_profile
    rate: 0.7
    began: 16
  - <<: *cli
    suite: tests/cli/test_tail.py::TestTail
    tests: [test_follows_new_records]
    cause: tail
    limit: 59
    rate: 0.03
  - <<: *cli
    suite: tests/cli/test_schemas.py::TestSchemas
    tests: [test_register, test_fetch_latest]
    cause: schemas
    as_one: true
    rate: 0.02

  # The gateway is written in Go, and the console in TypeScript.
  - runner: go
    root: gateway
    suite: github.example/made-up/tidepool/gateway/proxy
    source: gateway/proxy/drain_test.go
    tests: [TestDrain/idle_clients, TestDrain/slow_consumer]
    title: DISABLED {file} › {test}
    cause: drain
    fails_on: [linux]
    began: 35
    filed: 17
    labels: ["area: gateway"]
    cc: [demo-net-dev]
  - runner: vitest
    root: console
    suite: src/lag-chart.test.ts
    tests: ["LagChart > redraws when a partition is added"]
    title: DISABLED console/{file} › {test}
    cause: redraw
    fails_on: [linux]
    began: 40
    filed: 26
    fixed: 9
    labels: ["area: console", triaged]
  - runner: playwright
    root: console
    suite: topics.spec.ts
    source: console/e2e/topics.spec.ts
    tests: ["Topics › deletes a topic"]
    project: webkit
    cause: dialog
    fails_on: [linux]
    rate: 0.2
    began: 12

  # Switched off in the source.
  - suite: tests/storage/test_tiering.py::TestTiering
    tests: [test_offloads_cold_segments, test_reads_across_tiers, test_deletes_remote_segments]
    mark:
      text: '@pytest.mark.skip(reason="Hangs since the move to the new object store client")'
      added: 540
      by: demo-storage-dev
  - suite: tests/net/test_tls.py::TestTls
    tests: [test_certificate_chain]
    mark:
      text: '@pytest.mark.skip(reason="The test certificates have expired, see #343")'
      added: 56
      by: demo-net-dev
  - suite: tests/client/test_compat.py::TestOldClients
    tests: [test_protocol_v1]
    mark: {text: "@pytest.mark.skip", added: 790, by: demo-client-dev}
  - suite: tests/client/test_compat.py::TestOldClients
    tests: [test_record_headers]
    mark:
      text: '@pytest.mark.xfail(reason="Protocol v2 drops empty headers")'
      added: 150
      by: demo-client-dev
  - suite: tests/net/test_sockets.py::TestUnixSockets
    tests: [test_listens_on_a_path, test_removes_stale_socket]
    mark:
      text: '@pytest.mark.skipif(sys.platform == "win32", reason="Needs Unix sockets")'
      added: 610
      by: demo-windows-dev
      skips_on: [windows]
  - runner: go
    root: gateway
    suite: github.example/made-up/tidepool/gateway/proxy
    source: gateway/proxy/reload_test.go
    tests: [TestReloadKeepsConnections]
    mark:
      text: 't.Skip("Races with the config watcher")'
      added: 230
      by: demo-net-dev
  - runner: playwright
    root: console
    suite: consumers.spec.ts
    source: console/e2e/consumers.spec.ts
    tests: ["Consumers › resets an offset"]
    cause: picker
    rate: 1
    began: 5
    mark:
      text: 'test.fixme(true, "The date picker is being rewritten");'
      added: 4
      by: demo-client-dev

other_issues:
  - title: UNSTABLE nightly / soak / kill-random-nodes
    body: The soak job loses its runner about once in five nights.
    filed: 23
    author: demo-oncall
  - title: DISABLED release / wheels / macos-x86_64
    body: There is no runner for this at present.
    filed: 15
    author: demo-oncall
  - title: DISABLED the flaky websocket test
    body: It fails a lot.
    filed: 2
    author: demo-net-dev
  - title: DISABLED test_add_node (__main__.TestMembership)
    body: "Platforms: linux\n\nIt failed on my pull request twice."
    filed: 10
    author: demo-net-dev

outage:
  days_ago: 17
  cause: registry

pull:
  number: 460
  title: Give retention its own settings
  failing:
    linux: [test_default_retention, test_round_trip, test_decommission_drains_partitions]
    windows: [test_round_trip]

files:
  CODEOWNERS: |
    /tests/cli/ @made-up/clients
    /tests/cluster/ @made-up/cluster
    /tests/storage/ @made-up/storage
    /gateway/ @made-up/gateway
    /console/ @made-up/console
  gateway/go.mod: module github.example/made-up/tidepool/gateway
  console/package.json: '{"name": "console", "private": true}'
