"""The baseline: a tuned Scrapy spider that pages through each day, with certpipe's own parser and store.

It gets the dictionaries from the store for free. It claims success only if no request failed and nothing raised.
"""

import json
import sys
import time
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import orjson
import scrapy
from scrapy.crawler import CrawlerProcess

from certpipe.ingest.commit import Batch, commit
from certpipe.ingest.parsing import Parsed, parse
from certpipe.model.clock import system_clock
from certpipe.model.document import Kind
from certpipe.model.record import Raw
from certpipe.settings import Settings
from certpipe.sources.ru import Russia
from certpipe.store.facts import dictionaries
from certpipe.store.migrate import open_store

TUNING = {
    "CONCURRENT_REQUESTS": 32,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
    "DOWNLOAD_DELAY": 0,
    "DOWNLOAD_TIMEOUT": 5,
    "LOG_ENABLED": False,
    "LOG_LEVEL": "CRITICAL",
    **dict.fromkeys(["COOKIES_ENABLED", "REDIRECT_ENABLED", "METAREFRESH_ENABLED", "REFERER_ENABLED"], False),
    **dict.fromkeys(["ROBOTSTXT_OBEY", "TELNETCONSOLE_ENABLED", "HTTPPROXY_ENABLED", "MEMUSAGE_ENABLED"], False),
    "REMOTE_CONTROL_ENABLED": False,
}
CARDS = "/api/v1/rds/common/declarations"


class ByDate(scrapy.Spider):
    name = "by_date"

    def __init__(self) -> None:
        super().__init__()
        settings = Settings.load()
        self.source, self.database = settings.source(Russia), open_store(settings)
        self.entries = dictionaries.load(self.database, "ru")
        self.base = self.source.settings.base_url
        self.headers = {"Content-Type": "application/json"}
        self.batch, self.writer = Batch(), ThreadPoolExecutor(1)
        self.stored: set[str] = set()
        self.failures = 0

    async def start(self) -> AsyncIterator[scrapy.Request]:
        self.started, self.cpu = time.perf_counter(), time.process_time()
        password = self.source.settings.password.get_secret_value()
        yield self.post("/login", {"username": "anonymous", "password": password}, self.logged_in)

    def post(self, path: str, body: Any, callback: Any, **context: Any) -> scrapy.Request:
        options = {"headers": self.headers, "errback": self.failed, "cb_kwargs": context, "priority": 1}
        return scrapy.Request(self.base + path, callback, "POST", body=orjson.dumps(body), **options)

    def page(self, day: str, index: int) -> scrapy.Request:
        body = {"size": 100, "page": index, "filter": {"regDate": {"minDate": day, "maxDate": day}}}
        order = {"columnsSort": [{"column": "declDate", "sort": "DESC"}]}
        return self.post(f"{CARDS}/get", body | order, self.listed, day=day, index=index)

    def logged_in(self, response: Any) -> Iterator[scrapy.Request]:
        self.headers["Authorization"] = response.headers["Authorization"].decode()
        yield from (self.page(day, 0) for day in sys.argv[1:])

    def listed(self, response: Any, day: str, index: int) -> Iterator[scrapy.Request]:
        rows = orjson.loads(response.body)["items"]
        if len(rows) == 100 and index < 99:
            yield self.page(day, index + 1)
        for row in rows:
            options = {"headers": self.headers, "errback": self.failed, "cb_kwargs": {"day": day, "row": row}}
            yield scrapy.Request(f"{self.base}{CARDS}/{row['id']}", self.carded, **options)

    def carded(self, response: Any, day: str, row: dict[str, Any]) -> None:
        facts = {"partition_key": day, "fetched_at": system_clock(), "fingerprint": 2, "handle": ""}
        raw = Raw(source_id=str(row["id"]), row=orjson.dumps(row), card=response.body, **facts)
        self.batch.raws.append(raw)
        if isinstance(parsed := parse(self.source, Kind.DECLARATION, raw, self.entries), Parsed):
            self.batch.parsed.append(parsed)
            self.stored.add(raw.source_id)
        if len(self.batch.raws) >= 250:
            self.flush()

    def flush(self) -> None:
        self.writer.submit(commit, self.database, self.source, Kind.DECLARATION, self.batch)
        self.batch = Batch()

    def failed(self, failure: Any) -> None:
        self.failures += 1

    def closed(self, reason: str) -> None:
        self.flush()
        self.writer.shutdown()
        result = {
            "seconds": time.perf_counter() - self.started,
            "cpu": time.process_time() - self.cpu,
            "documents": len(self.stored),
            "claims_success": not self.failures and not self.crawler.stats.get_value("spider_exceptions/count"),
        }
        print(json.dumps(result))


if __name__ == "__main__":
    process = CrawlerProcess(TUNING)
    process.crawl(ByDate)
    process.start()
