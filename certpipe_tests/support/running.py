"""Long-running commands, driven as an operator drives them."""

import json
import re
import signal
import subprocess
import time
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from urllib.request import Request, urlopen

import httpx


def eventually(condition, what, seconds=360, pause=0.5):
    """Other processes run on the real clock, so this polls. Returns what the condition gave."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return found


def processes_of(home):
    """The command lines, by process id, of every process that has this home among its arguments or settings."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            command = (process / "cmdline").read_bytes()
            if re.search(re.escape(bytes(home)) + b"\0", command + (process / "environ").read_bytes()):
                found[int(process.name)] = command.replace(b"\0", b" ").decode()
    return found


class Command:
    def __init__(self, app, name, *arguments, **options):
        app.home.mkdir(parents=True, exist_ok=True)
        self._file = app.home / f"{name}.out"
        with self._file.open("w") as file:
            self.process = app.start(*arguments, stdout=file, stderr=subprocess.STDOUT, **options)

    @property
    def output(self):
        return self._file.read_text()

    def ready(self):
        eventually(lambda: "Ctrl-C stops" in self.output or self.process.poll() is not None, "the start")
        assert self.process.poll() is None, self.output
        return self

    def address(self, label):
        return re.search(rf"{label}: +(http://\S+)", self.output)[1]

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        assert self.process.wait(120) == 0, self.output
        assert self.output.endswith("Stopped.\n"), self.output


class DagsterUi:
    """The GraphQL requests that Dagster's pages make."""

    def __init__(self, url):
        self.url = url

    def ask(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        with urlopen(Request(f"{self.url}/graphql", body, {"content-type": "application/json"}), timeout=120) as reply:
            answer = json.load(reply)
        assert "errors" not in answer, answer
        return next(iter(answer["data"].values()))

    def statuses(self, asset, days):
        ranges = self.ask(
            """query($path: [String!]!) { assetNodeOrError(assetKey: {path: $path}) { ... on AssetNode {
            assetPartitionStatuses { ... on TimePartitionStatuses { ranges { status startKey endKey } } } } } }""",
            path=asset.split("/"),
        )["assetPartitionStatuses"]["ranges"]
        return _by_day(ranges, days)

    def checks(self, asset, days):
        found = self.ask(
            """query($path: [String!]!) { assetNodeOrError(assetKey: {path: $path}) { ... on AssetNode {
            assetChecksOrError { ... on AssetChecks { checks { name partitionStatuses {
            ... on AssetCheckTimePartitionStatuses { ranges { status startKey endKey } } } } } } } } }""",
            path=asset.split("/"),
        )["assetChecksOrError"]["checks"]
        (check,) = (each for each in found if each["name"] == "registry_against_store")
        return _by_day(check["partitionStatuses"]["ranges"], days)

    def failed_and_missing(self, asset, days):
        return [day for day, status in self.statuses(asset, days).items() if status in ("FAILED", "MISSING")]

    def settles_on(self, asset, days, needing_work):
        """Waits until those are failed or missing, and the check has passed on just the others."""

        def is_so():
            passed = [day for day, status in self.checks(asset, days).items() if status == "SUCCEEDED"]
            whole = [day for day in days if day not in needing_work]
            return (self.failed_and_missing(asset, days), passed) == (needing_work, whole)

        eventually(is_so, f"{asset} to need work on {needing_work} alone", pause=3)

    def launch(self, job):
        selector = {"repositoryLocationName": "certpipe", "repositoryName": "__repository__", "jobName": job}
        query = "mutation($run: ExecutionParams!) { launchRun(executionParams: $run) { __typename } }"
        assert self.ask(query, run={"selector": selector}) == {"__typename": "LaunchRunSuccess"}

    def backfill_failed_and_missing(self, asset, days):
        """Returns the days that it chose."""
        chosen = self.failed_and_missing(asset, days)
        launched = self.ask(
            """mutation($parameters: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $parameters) {
            __typename ... on PythonError { message } } }""",
            parameters={"assetSelection": [{"path": asset.split("/")}], "partitionNames": chosen, "fromFailure": False},
        )
        assert launched == {"__typename": "LaunchBackfillSuccess"}
        return chosen

    def backfills(self):
        query = "{ partitionBackfillsOrError { ... on PartitionBackfills { results { status } } } }"
        return [each["status"] for each in self.ask(query)["results"]]

    def runs(self):
        """Newest first."""
        found = self.ask("{ runsOrError { ... on Runs { results { id jobName status tags { key value } } } } }")
        return [run | {"tags": {tag["key"]: tag["value"] for tag in run["tags"]}} for run in found["results"]]

    def terminate(self, run_id):
        answer = self.ask("mutation($id: String!) { terminateRun(runId: $id) { __typename } }", id=run_id)
        assert answer == {"__typename": "TerminateRunSuccess"}

    def failed_ticks(self):
        ticks = "{ name ticks(statuses: [FAILURE], limit: 1) { error { message } } }"
        both = f"sensors {{ state: sensorState {ticks} }} schedules {{ state: scheduleState {ticks} }}"
        nodes = self.ask("{ repositoriesOrError { ... on RepositoryConnection { nodes {" + both + "} } } }")["nodes"]
        states = (each["state"] for node in nodes for each in node["sensors"] + node["schedules"])
        return [state for state in states if state["ticks"]]


def websocket_status(url, auth=None, headers=None):
    """Of the handshake with Dagster's UI: 101 if the websocket was opened."""
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "c2ltdWxhdGVkLWtleS0xNg==",
        "Sec-WebSocket-Protocol": "graphql-ws",
    }
    with httpx.stream("GET", f"{url}/graphql", auth=auth, headers=upgrade | (headers or {}), timeout=120) as reply:
        return reply.status_code


def _by_day(ranges, days):
    return {
        day: next((each["status"] for each in ranges if each["startKey"] <= day <= each["endKey"]), "MISSING")
        for day in days
    }


def publish_days(registry, count, size):
    """Tiny days of declarations that are well over, oldest first."""
    days = [(registry.today() - timedelta(back)).isoformat() for back in range(count + 2, 2, -1)]
    return {day: registry.add_day("declaration", date.fromisoformat(day), size) for day in days}
