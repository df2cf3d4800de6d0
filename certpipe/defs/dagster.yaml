telemetry:
  enabled: false
nux:
  enabled: false

# Each source has a pool, and there is no limit across pools: a stuck source holds up no other.
concurrency:
  runs:
    max_concurrent_runs: -1
  pools:
    granularity: run
    default_limit: 1

# Dagster's default launcher, which also tells run monitoring of a killed worker.
run_launcher:
  module: certpipe.defs.launcher
  class: LocalLauncher

# A run that was still loading when `up` stopped holds its pool until it times out.
run_monitoring:
  enabled: true
  poll_interval_seconds: 20
  start_timeout_seconds: 180
  max_runtime_seconds: 43200
  free_slots_after_run_end_seconds: 60

# A failed verdict is the repair sensor's business, which backs off. This retries only a crash around the run.
run_retries:
  enabled: true
  max_retries: 1
  retry_on_asset_or_op_failure: false

# All that a run has to say is in its event log.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  schedule:
    purge_after_days: 7
  sensor:
    purge_after_days:
      skipped: 1
      failure: 2
      success: 7
      started: 7
