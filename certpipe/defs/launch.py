"""Materialises partitions in this process, through the same assets and instance that the daemon uses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

import dagster as dg

from certpipe.defs.build import build_definitions
from certpipe.defs.failures import INTERRUPTED, failure_text
from certpipe.defs.instance import open_instance
from certpipe.defs.partitions import register_bodies
from certpipe.defs.registers import Register
from certpipe.defs.resources import Wiring
from certpipe.model.errors import CertpipeError
from certpipe.model.partition import Partition
from certpipe.model.plan import Options, Progress
from certpipe.model.source import Source
from certpipe.model.verdict import VerdictReport
from certpipe.settings import Settings

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}

Materialise = Callable[[Partition, Options], VerdictReport]


@contextmanager
def materialising(
    settings: Settings, source: type[Source], progress: Callable[[Progress], None]
) -> Iterator[Materialise]:
    reports: list[VerdictReport] = []
    wiring = Wiring(sources=[source], load_settings=lambda: settings, progress=progress, on_result=reports.append)
    definitions = build_definitions(wiring)

    def materialise(partition: Partition, options: Options) -> VerdictReport:
        register_bodies(instance, wiring.database, source)
        reports.clear()
        config = asdict(options)
        register = Register(source, partition.kind, config.pop("rows_only") and source.rows_suffice)
        job: dg.JobDefinition = definitions.resolve_job_def(register.job_name)
        result = job.execute_in_process(
            QUIET | register.run_config(**config),
            instance=instance,
            partition_key=partition.key,
            raise_on_error=False,
            tags={"dagster/max_retries": "0"},
        )
        if reports:
            return reports[0]
        text = failure_text(instance, result.run_id)
        if INTERRUPTED in text:
            raise KeyboardInterrupt
        raise CertpipeError(text)

    with open_instance(settings) as instance:
        yield materialise
