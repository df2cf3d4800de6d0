"""Does the daemon's work on an injected clock: ticks the real schedules and sensors, and runs what they request."""

import dagster as dg
from dagster._core.definitions.partitions.context import partition_loading_context
from dagster._utils.schedules import cron_string_iterator

from certpipe.defs.build import build_definitions
from certpipe.defs.launch import QUIET
from certpipe.defs.registers import CHECK
from certpipe.defs.resources import Wiring


class Daemon:
    def __init__(self, app, sources, instance=None):
        self.app = app
        self.instance = app.enter_context(instance or dg.DagsterInstance.ephemeral())
        self.definitions = build_definitions(
            Wiring(sources=sources, load_settings=lambda: app.settings, clock=app.clock)
        )
        self.repository = self.definitions.get_repository_def()
        self._ticked_at = app.clock()
        self._cursors, self._run_keys = {}, set()

    def tick(self):
        """Each schedule that has come due since the last tick fires once; then sensors, until they ask no more."""
        now, before = self.app.clock(), self._ticked_at
        self._ticked_at = now
        due = [
            schedule
            for schedule in self.repository.schedule_defs
            if next(cron_string_iterator(before.timestamp(), schedule.cron_schedule, schedule.execution_timezone))
            <= now
        ]
        watches = [schedule for schedule in due if schedule.job_name == "watch"]
        for schedule in (schedule for schedule in due if schedule not in watches):
            self._launch(schedule, self.fire(schedule.name))
        for sensor in self.repository.sensor_defs:
            while self.act(sensor.name):
                pass
        for schedule in watches:
            self._launch(schedule, self.fire(schedule.name))

    def act(self, name):
        """One tick of a sensor, and the results of the runs that it asks for."""
        requests = [request for request in self.sense(name) if (name, request.run_key) not in self._run_keys]
        self._run_keys |= {(name, request.run_key) for request in requests if request.run_key}
        return self._launch(self.repository.get_sensor_def(name), requests)

    def fire(self, name):
        context = dg.build_schedule_context(None, self.app.clock(), repository_def=self.repository)
        # The builder takes only an instance on disk, whose runs are far slower.
        context._instance_ref, context._instance = "ephemeral", self.instance
        return self.repository.get_schedule_def(name).evaluate_tick(context).run_requests

    def sense(self, name):
        context = dg.build_sensor_context(self.instance, self._cursors.get(name), repository_def=self.repository)
        with partition_loading_context(dynamic_partitions_store=self.instance):
            result = self.repository.get_sensor_def(name).evaluate_tick(context)
        self._cursors[name] = result.cursor
        for request in result.dynamic_partitions_requests:
            self.instance.add_dynamic_partitions(request.partitions_def_name, request.partition_keys)
        for event in result.asset_events:
            self.instance.report_runless_asset_event(event)
        return result.run_requests

    def run(self, job, partition=None, tags=None, config=None):
        return self.repository.get_job(job).execute_in_process(
            QUIET | (config or {}), self.instance, partition and str(partition), raise_on_error=False, tags=tags
        )

    def states(self, asset, keys):
        """Each partition's status and its check's, as the UI shows them."""
        key = dg.AssetKey.from_user_string(asset)
        partitions, check = self.repository.asset_graph.get(key).partitions_def, dg.AssetCheckKey(key, CHECK)
        keys = [str(each) for each in keys]
        statuses = self.instance.get_status_by_partition(key, keys, partitions) or {}
        with partition_loading_context(dynamic_partitions_store=self.instance):
            checks = self.instance.event_log_storage.get_asset_check_state([(check, partitions)])[check].subsets
            results = {
                each: status.name for status, subset in checks.items() for each in subset.value.get_partition_keys()
            }
        return [(statuses[each].name if statuses.get(each) else "MISSING", results.get(each)) for each in keys]

    def _launch(self, asker, requests):
        return [
            self.run(request.job_name or asker.job_name, request.partition_key, request.tags, request.run_config)
            for request in requests
        ]
