"""The asset that sends each watchlist its news."""

import dagster as dg

from certpipe.defs.automation import SCHEDULE_ON
from certpipe.defs.claims import unfinished_runs
from certpipe.defs.feeds import BODIES, STATUSES_IN_RUSSIA
from certpipe.defs.market import DOCUMENTS
from certpipe.defs.resources import ProxyPool, Wiring, plain_failures
from certpipe.operations import watchlists


def build_watchlists(wiring: Wiring) -> dg.Definitions:
    @dg.asset(
        key="watchlists",
        description="Sends one message for each watchlist that has news.",
        deps=[DOCUMENTS, STATUSES_IN_RUSSIA, BODIES],
        group_name="market",
        kinds={"report"},
        pool="watchlists",
        metadata={"panel": dg.MetadataValue.url(f"{wiring.panel_url}/watchlists")},
    )
    def send(context: dg.AssetExecutionContext, proxy_pool: dg.ResourceParam[ProxyPool]) -> dg.MaterializeResult[None]:
        with plain_failures():
            sent = watchlists.run(proxy_pool.runtime(context))
        if sent.failed:
            raise dg.Failure(
                f"Could not send to {', '.join(sent.failed)}. The next run tries again.", allow_retries=False
            )
        counts = {
            "lists with news": len(sent.news),
            "items": sum(map(len, sent.news.values())),
            "channels": sent.channels,
        }
        return dg.MaterializeResult(metadata=counts)

    job = dg.define_asset_job("send_watchlists", [send], run_tags={"dagster/priority": "5"})

    @dg.schedule(job=job, cron_schedule="50 * * * *", default_status=SCHEDULE_ON)
    def watchlists_hourly(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if unfinished_runs(context.instance, job.name) or not watchlists.every(wiring.database):
            return dg.SkipReason("There is no list, or it runs.")
        return dg.RunRequest()

    return dg.Definitions(assets=[send], jobs=[job], schedules=[watchlists_hourly])
