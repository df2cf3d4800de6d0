"""Russia's register of accredited bodies, which is on the site of the source `ru` and shares its login."""

from certpipe.model.finding import Exam
from certpipe.model.source import Feed
from certpipe.model.text import counted
from certpipe.sources.ru import Russia
from certpipe.sources.ru.accredited.register import Register, certifies_products
from certpipe.sources.ru.api import Api
from certpipe.sources.ru.protocol import MOSCOW, RuSettings


class AccreditedBodies(Feed):
    name = "ru_bodies"
    title = "Russia (accredited bodies)"
    country = "RU"
    zone = MOSCOW
    part_of = Russia.name
    settings_type = RuSettings
    settings: RuSettings

    def require_settings(self) -> None:
        Russia(self.settings).require_settings()

    async def examine(self, exam: Exam) -> None:
        register = Register(Api(exam, self.settings))
        rows, total = await register.page({}, 0)
        if not exam.judge(
            "rows", bool(rows), f"the register counts {counted(total, 'row')}", "the register shows no rows"
        ):
            return
        if total > len(rows):
            following = {row["id"] for row in (await register.page({}, 1))[0]}
            apart = bool(following) and following.isdisjoint(row["id"] for row in rows)
            exam.judge("paging", apart, "`offset` counts pages", "the second page is empty, or overlaps the first")
        suspended = (await register.page({"idStatus": [15, 19]}, 0))[0]
        heeded = all(row.get("idStatus") in (15, 19) for row in suspended)
        exam.judge(
            "filter by status",
            heeded,
            f"it gives {counted(len(suspended), 'suspended body', 'suspended bodies')}",
            "it is ignored",
        )
        exam.note("kinds", f"{sum(map(certifies_products, rows))} of the newest {len(rows)} certify products")
