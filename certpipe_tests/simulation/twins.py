"""For each excuse, a lying registry that needs it, and an honest one with another truth and the very same replies.

A twin is one script, played twice from the same start. Only the lying play gets the storms.
"""

import random
from collections import Counter
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta

from certpipe.collect.run import collect
from certpipe.collect.upkeep.refresh import refresh
from certpipe.model.plan import Options
from certpipe.simulator import Anothers, Blank, Capped, Partial, Stale, WrongClock
from certpipe.simulator.lies import LOSSES
from certpipe_tests.simulation.oracle import Oracle
from certpipe_tests.simulation.simulation import Run
from certpipe_tests.simulation.storms import Storm
from certpipe_tests.simulation.worlds import Belarus, Kazakhstan, Kyrgyzstan, OldKazakhstan, Russia, SharedRegister
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.virtual import Virtual

TWINS = {}


def twin_of(excuse, world, also=()):
    def register(script):
        TWINS.setdefault(excuse, []).append((world, script, {excuse, *also}))
        return script

    return register


class Play:
    """`subject` is the id of the document that the script is about."""

    def __init__(self, app, world, *, honest):
        small = type(world.__name__, (world,), {"some": lambda self, most: 3})
        self.app, self.honest, self.world = app, honest, small(app, random.Random(0), 0)
        self.registry, self.reached, self.oracle = self.world.registry, Counter(), None
        self.subject = self.world.truth()[1].source_id
        self.exchanges = []  # each request, without its credentials, and the reply
        self.was_ever_odd = False
        self._switches, self._morning = None, app.clock.at
        self.source = self.registry.source
        self._virtual = Virtual(app, self)  # so that its requests, and not the oracle's, pass through `handle`
        self._before = None
        app.configure(self.source, rate=100)

    @property
    def document(self):
        return self.registry.snapshot()[self.subject]

    def handle(self, request):
        registry = self.registry
        if self._before:
            self._before(request)
        self.was_ever_odd |= bool(registry.lies or registry.faults) or registry.switches != self._switches
        response = registry.handle(request)
        asked = (request.method, request.path, request.query, request.body)
        self.exchanges.append((asked, response.status, response.body, response.delivery))
        return response

    def watch(self):
        """Shows the oracle the present truth."""
        self.oracle = self.oracle or Oracle(self.app, self.world, self.reached)
        self.oracle.reference.update()

    def collect(self, *lies, quirks=None, before=None, after=None):
        """One run, a day after the last. The lying play calls `before` ahead of each request, and `after` the last."""
        self.watch()
        storm = Storm() if self.honest else Storm(lies=list(lies), quirks=quirks or {})
        run = Run(f"run of {self._morning:%F}", storm, self._morning)
        self.registry.told, self._before = run.told, None if self.honest else before
        self._switches = deepcopy(self.registry.switches)
        storm.start(self.registry, [])
        if self.world.probed:
            self._virtual.run(refresh, 1000, run_id=run.name)  # probing skips the numbers that it knows
        for partition in self.world.partitions(everything=True):
            run.reports.append(self._virtual.run(collect, partition, Options(full=True), run_id=run.name))
        if after and not self.honest:
            after()
        self.registry.heal()
        self.oracle.examine(run)
        self._morning += timedelta(days=1)
        self.app.clock.at = self._morning


@twin_of("A document that is never shown", Russia)
def it_was_never_published(play):
    if play.honest:
        play.registry.remove(play.subject)
    play.collect(Blank(ids={play.subject}))


@twin_of("A document that is never shown", Kazakhstan)
def its_body_has_nothing_for_a_cap_to_cut(play):
    body = play.world.body
    cap = Capped(form="body", kind=play.world.kind, rows=3)
    for document in play.registry.truth():
        if play.honest and document.body == body:
            play.registry.remove(document.source_id)
    play.collect(cap, Blank(body=body))
    assert play.honest or cap.told


@twin_of("A document that is published behind the last reading", Russia)
def it_is_not_published_yet(play):
    play.collect(after=lambda: play.world.publish(1))


@twin_of("A small register that has never shown an ended document", Kazakhstan)
def all_are_in_force(play):
    newest = play.registry.add(play.world.body, play.world.kind, 1)[0]
    play.registry.set_status(newest, "terminated")
    if play.honest:
        play.registry.remove(newest)
    play.collect(quirks={"only_in_force": True})


@twin_of("A register that has never shown a row", SharedRegister)
def all_are_of_the_other_kind(play, *earlier_lies):
    """Every reply counts the documents of both kinds together."""
    play.registry.switches.absent_kind_share = 0
    for document in play.registry.truth():
        if play.honest and document.kind == play.world.kind:
            play.registry.remove(document.source_id)
            play.registry.add_day("BY", play.world.other_kind, DAY + timedelta(days=1), 1)
    play.collect(*earlier_lies, Blank(kind=play.world.kind))


@twin_of("A register that has never shown a row", SharedRegister)
def there_is_nothing_for_a_cap_to_cut(play):
    cap = Capped(kind=play.world.kind, rows=1)
    all_are_of_the_other_kind(play, cap)
    assert play.honest or cap.told


@twin_of("A search that is silent for a moment", Kyrgyzstan)
def the_serial_is_a_hole(play):
    def fall_silent(request):
        if request.param("RegisterNumber") == number:
            play.registry.lies.append(Blank(faces=["row"], times=1))

    number = play.document.number
    if play.honest:
        play.registry.remove(play.subject)
    play.collect(before=fall_silent)


@twin_of("A card that is denied twice", Russia)
def it_is_withdrawn(play):
    play.collect()
    if play.honest:
        play.registry.remove(play.subject)
        play.world.withdrawn.add(play.subject)
    play.collect(Blank(ids={play.subject}, denied=True))


@twin_of("A change that is never shown", Russia)
def nothing_has_changed(play):
    play.collect()
    replica = play.registry.snapshot()
    if not play.honest:
        play.registry.set_status(play.subject, "terminated")
    play.collect(Stale(snapshot=replica))


@twin_of("A change that is never shown", Russia)
def the_status_has_not_been_away(play):
    play.collect()
    for status in () if play.honest else ("suspended", "active"):
        play.registry.set_status(play.subject, status)
        play.watch()
    play.collect()


@twin_of("An old state with no date", Belarus)
def it_has_changed_back(play):
    end, replica = play.document.valid_until, play.registry.snapshot()
    play.watch()
    play.registry.set_end(play.subject, end + timedelta(days=30))
    play.collect()
    if play.honest:
        play.registry.set_end(play.subject, end)
    play.collect(Stale(snapshot=replica))


@twin_of("A document that is thin from the first", Russia)
def it_has_no_hs_codes(play):
    if play.honest:
        play.registry.amend(play.subject, items=LOSSES["hs_codes"](play.document).items)
    play.collect(Partial(ids={play.subject}, lacks=["hs_codes"]))


@twin_of("A document that is thin from the first", Kyrgyzstan)
def it_has_no_ogrn_which_only_a_row_would_show(play):
    applicant = replace(play.document.applicant, country="RU", tax_id="0040640053", registration_id="1150043472699")
    play.registry.amend(play.subject, applicant=applicant)
    if play.honest:
        play.registry.amend(play.subject, applicant=LOSSES["applicant"](play.document).applicant)
    play.collect(Partial(ids={play.subject}, lacks=["applicant"]))
    if play.honest:
        play.registry.amend(play.subject, applicant=replace(applicant, registration_id=""))
    play.collect()


@twin_of("A document that is thin from the first", Kyrgyzstan)
def its_status_is_only_in_its_row(play):
    if play.honest:
        play.registry.amend(play.subject, card_lacks=("status",))
    play.collect(Partial(faces=["card"], ids={play.subject}, lacks=["status"]))


@twin_of("The same lie on a later day", Russia)
def its_card_has_no_applicant_but_its_row_has(play):
    if play.honest:
        play.registry.amend(play.subject, card_lacks=("applicant",))
    for _ in range(2):
        play.collect(Partial(faces=["card"], ids={play.subject}, lacks=["applicant"]))


@twin_of("The same lie on a later day", Russia)
def a_wrong_termination_was_struck_out(play):
    replica = play.registry.snapshot()
    play.watch()
    play.registry.set_status(play.subject, "terminated")
    play.collect()
    if play.honest:
        play.registry.amend(play.subject, status="active", changes=[])
    for _ in range(2):
        play.collect(Stale(snapshot=replica))


@twin_of("An empty card, or none, on a later day too", Russia)
def its_card_is_hollow(play):
    if play.honest:
        play.registry.amend(play.subject, hollow=True)
    for _ in range(2):
        play.collect(Blank(faces=["card"], ids={play.subject}))


@twin_of("An empty card, or none, on a later day too", Russia)
def it_has_no_card(play):
    if play.honest:
        play.registry.amend(play.subject, has_card=False)
    for _ in range(2):
        play.collect(Blank(faces=["card"], ids={play.subject}, denied=True))


def _misfiled(play, *, keeps_id):
    lie, documents = Anothers(faces=["card"], ids={play.subject}, keeps_id=keeps_id), play.registry.snapshot()
    if play.honest:
        play.registry.amend(play.subject, filed_card=lie.shown(play.document, "card", documents.values()))
    for _ in range(2):
        play.collect(lie)


@twin_of("Another's card, on a later day too", Russia)
def its_card_was_filled_in_for_another(play):
    _misfiled(play, keeps_id=True)


@twin_of("Another's card, on a later day too", OldKazakhstan)
def its_row_links_to_anothers_card(play):
    _misfiled(play, keeps_id=False)


def _edited_in_the_list_alone(play, edit):
    replica = play.registry.snapshot()
    play.watch()
    edit()
    if play.honest:
        play.registry.amend(play.subject, filed_card=replica[play.subject])
    for _ in range(2):
        play.collect(Stale(faces=["card"], snapshot=replica))


@twin_of("Another's card, on a later day too", Russia)
def its_new_number_has_no_card(play):
    _edited_in_the_list_alone(play, lambda: play.registry.set_number(play.subject, play.document.number[:-2] + "99"))


@twin_of("A card that keeps lacking its row's status", Belarus)
def it_is_suspended_in_the_list_alone(play):
    _edited_in_the_list_alone(play, lambda: play.registry.set_status(play.subject, "suspended"))


@twin_of("A card that keeps lacking its row's status", Belarus, also=["The same lie on a later day"])
def its_card_has_no_status(play):
    if play.honest:
        play.registry.amend(play.subject, card_lacks=("status",))
    for _ in range(2):
        play.collect(Partial(faces=["card"], ids={play.subject}, lacks=["status"]))


def _listed_otherwise(play, **fields):
    replica = play.registry.snapshot()
    play.watch()
    play.registry.amend(play.subject, **({"listed_as": fields} if play.honest else fields))
    for _ in range(2):
        play.collect(Stale(faces=["card"], snapshot=replica))


@twin_of("A card that keeps contradicting its row", Russia)
def its_row_names_the_agent(play):
    _listed_otherwise(play, applicant=replace(play.document.applicant, name='ООО "Преемник"'))


@twin_of("A card that keeps contradicting its row", Belarus)
@twin_of("A card that keeps contradicting its row", OldKazakhstan)
@twin_of("A card that keeps contradicting its row", Kazakhstan)
def its_row_has_too_late_an_end(play):
    _listed_otherwise(play, valid_until=play.document.valid_until + timedelta(days=30))


@twin_of("A card that keeps contradicting its row", OldKazakhstan)
def its_row_has_missed_the_suspension(play):
    play.registry.set_status(play.subject, "suspended")
    _listed_otherwise(play, status="active")


@twin_of("A card that keeps contradicting its row", OldKazakhstan)
def its_row_takes_a_suspension_for_the_end(play):
    play.registry.set_status(play.subject, "suspended")
    _listed_otherwise(play, status="terminated")


@twin_of("A wrong date of a status", Russia)
def its_end_was_back_dated(play):
    moment, error = play.app.clock.at, timedelta(days=-2)
    ended = moment + error if play.honest else moment
    play.registry.amend(play.subject, status="terminated", changes=[("terminated", ended)])
    play.collect(WrongClock(ids={play.subject}, by=error))
