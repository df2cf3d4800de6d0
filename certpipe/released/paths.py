"""The one table of old paths."""

# Each released module that has moved, and where it is. A package that was split up has no place of its own.
MODULES = {
    "certpipe.cli.body_list": "certpipe.operations.body_list",
    "certpipe.collect.bodies": "certpipe.operations.bodies",
    "certpipe.collect.commit": "certpipe.ingest.commit",
    "certpipe.collect.doctor": "certpipe.operations.doctor",
    "certpipe.collect.intake": "certpipe.collect.cards.intake",
    "certpipe.collect.listing.chase": "certpipe.collect.listing.owed",
    "certpipe.collect.listing.sorting": "certpipe.collect.listing.kinds",
    "certpipe.collect.lookups": "certpipe.collect.upkeep.lookups",
    "certpipe.collect.parsing": "certpipe.ingest.parsing",
    "certpipe.collect.promotion": "certpipe.collect.upkeep.promotion",
    "certpipe.collect.refresh": "certpipe.collect.upkeep.refresh",
    "certpipe.collect.replay": "certpipe.operations.replay",
    "certpipe.collect.route_check": "certpipe.operations.proxies",
    "certpipe.collect.tasks": "certpipe.collect.concurrency",
    "certpipe.collect.writer": "certpipe.collect.cards.writer",
    "certpipe.reports": "",
    "certpipe.reports.alerts": "certpipe.monitor.alerts",
    "certpipe.reports.alerts.channels": "certpipe.monitor.alerts.channels",
    "certpipe.reports.alerts.digest": "certpipe.monitor.alerts.digest",
    "certpipe.reports.alerts.incidents": "certpipe.monitor.alerts.incidents",
    "certpipe.reports.check": "certpipe.query.check",
    "certpipe.reports.check.answers": "certpipe.query.check.answers",
    "certpipe.reports.check.layout": "certpipe.query.check.layout",
    "certpipe.reports.check.mentions": "certpipe.query.check.mentions",
    "certpipe.reports.evidence": "certpipe.store.evidence",
    "certpipe.reports.export": "certpipe.query.export",
    "certpipe.reports.filters": "certpipe.query.filters",
    "certpipe.reports.headings": "certpipe.query.headings",
    "certpipe.reports.health": "certpipe.monitor.health",
    "certpipe.reports.health.collection": "certpipe.monitor.health.collection",
    "certpipe.reports.health.content": "certpipe.monitor.health.content",
    "certpipe.reports.health.problem": "certpipe.monitor.health.problem",
    "certpipe.reports.overview": "certpipe.monitor.overview",
    "certpipe.reports.search": "certpipe.query.search",
    "certpipe.reports.sheets": "certpipe.tabular.sheets",
    "certpipe.reports.specimens": "certpipe.monitor.masked_replies",
    "certpipe.reports.tables": "certpipe.tabular",
    "certpipe.reports.tables.delimited": "certpipe.tabular.delimited",
    "certpipe.reports.tables.table": "certpipe.tabular.table",
    "certpipe.reports.tables.workbook": "certpipe.tabular.workbook",
    "certpipe.reports.words": "certpipe.store.words",
}

# By the present path of a module: the names that it was released with and no longer has, and where each is.
NAMES: dict[str, dict[str, str]] = {
    "certpipe.operations.bodies": {"reveal_bodies": "certpipe.collect.probing.starting:reveal_bodies"}
}
