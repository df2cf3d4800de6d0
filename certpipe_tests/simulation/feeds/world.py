"""A few documents, the registries that hold them, and time."""

from datetime import UTC, date, datetime, timedelta

from certpipe.simulator import Blank, Cut, Deaf, Drop, Eaeu, EmptyBody, Fsa, HtmlPage, OpenData, Reaeu, Status

DAY, FAR = date(2026, 9, 14), date(2099, 1, 31)
BODY = "RA.RU.11АБ01"
SOURCES = ("ru", "eaeu")
STATES = ["active", "active", "suspended", "terminated"]


class World:
    """Three Russian declarations: a sole trader's, one that the shared register has too, and a plain one.

    The fourth is Kyrgyz. Only the shared register has it, and Russia can void it.
    """

    def __init__(self, app):
        # The views read the store's own clock. By it, all that a story is told is in the past and under 14 days old.
        app.clock.at = datetime.now(UTC).replace(hour=9, minute=0, second=0, microsecond=0) - timedelta(days=12)
        self.clock, self.began = app.clock, app.clock.at
        self.ru, self.eaeu = app.serve(Fsa(now=app.clock)), app.serve(Eaeu(now=app.clock))
        self.files, self.russia = app.serve(OpenData(self.ru)), app.serve(Reaeu(now=app.clock))
        app.configure("reaeu", key=self.russia.key)
        for source in SOURCES:
            app.configure(source, lanes=1)  # so that a seed decides the order of the writes
        self.person = self._declaration(sole_trader=True)
        shared, plain = self._declaration(sole_trader=False), self._declaration(sole_trader=False)
        self.eaeu.mirror([shared])
        (foreign,) = self.eaeu.add_day("KG", "declaration", DAY, 1)
        self.eaeu.set_end(foreign, FAR)
        self.ids = {(each.source, each.number): each.source_id for each in self.truth()}
        self.numbers = list(dict.fromkeys(number for _, number in self.ids))
        self.shared, self.plain, self.foreign = shared.number, plain.number, self.numbers[-1]
        self._statuses = {}  # by source, id and edition
        for source, number in self.ids:
            self.set_status(number, "active", source)
        self.in_russia = []  # each daily file's time, and its status of the foreign document
        self._morning("active")
        self._accredit("active")
        self.misbehaving = False

    def truth(self):
        return [*self.ru.truth(), *self.eaeu.truth()]

    def document(self, number):
        """In the register of its own country, if that has it."""
        return next(each for each in self.truth() if each.number == number)

    def status(self, number):
        return self.document(number).status

    def set_status(self, number, status, source=None):
        source = source or self.document(number).source
        registry, source_id = getattr(self, source), self.ids[source, number]
        registry.set_status(source_id, status)
        self._statuses[source, source_id, registry.snapshot()[source_id].edition] = status

    def said(self):
        """The number, the register, the face and the status in each reply that arrived whole."""
        found = {
            # The shared register's rows are whole records.
            (number, source, "card" if source == "eaeu" else told.face, self._statuses[source, source_id, told.edition])
            for (source, number), source_id in self.ids.items()
            for told in getattr(self, source).told
            if told.source_id == source_id and told.intact and told.edition is not None
        }
        return sorted(found)

    def wait(self, hours, in_russia=None, *, full_file=False):
        day = self.russia.today()
        self.clock.advance(hours=hours)
        assert self.clock.at < datetime.now(UTC), "the story has run into the future"
        if self.russia.today() != day:
            self._morning(in_russia or self.in_russia[-1][1], full_file=full_file)

    def change(self, chance, hours=(2, 13)):
        """The shared register may be ahead of the national one, or behind it."""
        self.wait(chance.choice(hours), chance.choice(STATES), full_file=chance.random() < 0.2)
        for source, number in chance.sample(list(self.ids), 2):
            self.set_status(number, chance.choice(STATES), source)
        self._accredit(chance.choice(STATES))

    def misbehave(self, chance):
        self.misbehaving = True
        spell = {"after": chance.randrange(5), "times": chance.choice([None, 1, 3])}
        faults = [Cut, Drop, EmptyBody, HtmlPage, lambda **spell: Status(503, **spell)]
        for server in (self.ru, self.eaeu, self.files, self.russia) if chance.random() < 0.6 else ():
            server.faults.append(chance.choice(faults)(**spell))
        lies = [Blank(faces=["row"], **spell), Deaf(to=["number"], **spell), Deaf(to=["order"], **spell)]
        self.ru.lies += chance.sample(lies, chance.randrange(2))
        self.ru.until_healed(ignored_filters={"status"} if chance.random() < 0.3 else set())

    def heal(self):
        self.misbehaving = False
        for server in (self.ru, self.eaeu, self.files, self.russia):
            server.heal()

    def _accredit(self, status):
        self.body = status
        self.ru.accredited.set(BODY, status)

    def _morning(self, status, *, full_file=False):
        self.in_russia.append((self.clock(), status))
        self.russia.decide(self.foreign, status)
        self.russia.make_files(full=full_file)

    def _declaration(self, *, sole_trader):
        while True:
            (source_id,) = self.ru.add_day("declaration", DAY, 1)
            made = self.ru.snapshot()[source_id]
            if made.applicant.sole_trader == sole_trader and made.number.startswith("ЕАЭС"):
                self.ru.set_end(source_id, FAR)
                return next(each for each in self.ru.truth() if each.source_id == source_id)
            self.ru.remove(source_id)
