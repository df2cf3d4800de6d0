"""The simulated registries that the released stores were collected from. A seed gives the same documents each time."""

from dataclasses import dataclass
from datetime import timedelta

import orjson

from certpipe.simulator import Eaeu, Fsa, Swis
from certpipe.simulator.faults import Fault
from certpipe.simulator.wire import json_reply
from certpipe_tests.support.harness import DAY

WHOLE, BUFFERED, QUARANTINED, HALF_WALKED = (DAY - timedelta(days=back) for back in range(4))


@dataclass
class Garbled(Fault):
    def reply(self, answer):
        return json_reply(orjson.loads(answer().body) | {"applicant": 5})


class Scene:
    def __init__(self, app):
        self.ru, self.kg, self.eaeu = (app.serve(registry(now=app.clock)) for registry in (Fsa, Swis, Eaeu))
        self.whole = self.ru.add_day("declaration", WHOLE, 8)
        self.ru.add_day("certificate", WHOLE, 3)
        self.buffered = self.ru.add_day("declaration", BUFFERED, 5, numberless=2)
        self.quarantined = self.ru.add_day("declaration", QUARANTINED, 4)
        self.half_walked = self.ru.add_day("declaration", HALF_WALKED, 45)
        self.ru.switches.max_page_size = 10
        self.kg.add_body("049")
        self.kg.issue("049", "declaration", 4)
        self.kg.skip("049", "declaration", 2)
        self.kg.issue("049", "declaration", 2)
        self.eaeu.add_day("AM", "certificate", WHOLE, 3)
        self.eaeu.mirror([document for document in self.ru.truth() if document.source_id in self.whole[:2]])
