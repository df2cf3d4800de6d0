"""What format 2's store holds beyond format 1's: files, a watchlist and an erased person. All of it is made up."""

from datetime import timedelta

from certpipe.simulator.documents import Company, Person
from certpipe_tests.released import scene
from certpipe_tests.support.harness import DAY

WATCHED = DAY - timedelta(days=10)

_PERSON = Person("Забываев", "Фёдор", "Лукич")
ERASED_NAME, ERASED_TAX_ID = str(_PERSON), "990000000308"
TRADER = Company(
    f"ИП {_PERSON}", "RU", "г. Примерный, ул. Пустая, 3", _PERSON, ERASED_TAX_ID, "300990000000032", sole_trader=True
)

MAP = """
source: ru
kind: declaration
columns:
  {source_id: id, number: Номер, status: Статус, registered_on: Дата, applicant_name: Заявитель, applicant_tax_id: ИНН}
"""
_HEADINGS = "id;Номер;Статус;Дата;Заявитель;ИНН\n"
# A file is known by its bytes, so these must not change.
KEPT_FILE = f"""{_HEADINGS}11;ЕАЭС N RU Д-CN.РА01.В.00011/24;Действует;01.03.2024;ООО "Пример";7700000016
12;ЕАЭС N RU Д-CN.РА01.В.00012/24;Прекращен;01.03.2024;ООО "Пример";7700000016
13;ЕАЭС N RU Д-CN.РА01.В.00013/24;Действует;04.03.2024;{TRADER.name};{ERASED_TAX_ID}
;;Действует;04.03.2024;ООО "Пример";7700000016
15;ЕАЭС N RU Д-CN.РА01.В.00015/24;Действует;04.03.2024;ООО "Пример";7700000016;a cell too many
"""
KEPT_IDS = ["11", "12", "13"]
WITHDRAWN_FILE = f'{_HEADINGS}21;ЕАЭС N RU Д-CN.РА01.В.00021/24;Действует;05.03.2024;ООО "Пример";7700000016\n'


class Scene(scene.Scene):
    def __init__(self, app):
        super().__init__(app)
        self.watched = self.ru.add_day("declaration", WATCHED, 4)
        # By how far the news of each has got: sent, stored for a dead channel, only logged, and none but its end.
        self.sent, self.unsent, self.untold, self.ending = self.watched
        for source_id in self.watched:
            self.ru.set_status(source_id, "active")
        self.ru.set_end(self.ending, DAY + timedelta(days=25))
        self.traders = self.publish_for_trader()
        self.rows = self.ru.add_day("certificate", WATCHED, 3)
        self.numbers = {document.source_id: document.number for document in self.ru.truth()}
        self.eaeu.mirror([document for document in self.ru.truth() if document.source_id == self.sent])

    def publish_for_trader(self):
        (source_id,) = self.ru.add_day("declaration", WATCHED, 1)
        with self.ru._editing(source_id) as document:
            document.applicant = document.manufacturer = TRADER
        return source_id
