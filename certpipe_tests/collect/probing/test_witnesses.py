from certpipe.collect.planner import plan
from certpipe.operations.sources import switch_on
from certpipe.simulator import Eaeu
from certpipe.sources.kg import Kyrgyzstan
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.kyrgyz import change, queries, start, views


def witness(app, swis, kind, ids):
    app.serve(Eaeu(now=app.clock)).mirror(document for document in swis.truth() if document.source_id in ids)
    app.collect("eaeu", kind, DAY)


def test_the_shared_register_reveals_a_body_to_the_planner(app, swis):
    ids = swis.issue("049", "certificate", 4, day=DAY)
    witness(app, swis, "certificate", ids[1:3])
    switch_on(app.settings, app.database, Kyrgyzstan, None, change(app))
    assert [str(task.partition) for task in plan(app.database, Kyrgyzstan, app.clock())] == ["kg/certificate 049"]
    assert app.collect("kg", "certificate", "049").verdict == "complete"
    assert app.ids("documents") == sorted(ids[1:])


def test_witnessed_numbers_outside_the_range_are_asked_for_and_one_that_is_not_there_fades(app, swis):
    swis.switches.matching = "exact"
    withdrawn, _, below, _, first = swis.issue("049", "declaration", 5, day=DAY)
    swis.skip("049", "declaration", 30_000)
    (beyond,) = swis.issue("049", "declaration", 1, day=DAY, slip="space")
    witness(app, swis, "declaration", [withdrawn, below, beyond])
    swis.remove(withdrawn)
    start(app, "ЕАЭС KG417/049.Д.0000005")
    asked = []
    for _ in range(3):
        swis.log.clear()
        app.collect("kg", "declaration", "049")
        asked.append("ЕАЭС KG417/049.Д.0000001" in queries(swis))
    assert asked == [True, True, False]
    assert app.ids("records", "disputed") == app.ids("documents", "source = 'eaeu'") != []
    assert (app.ids("records", "source = 'kg'"), views(app)[0].cursor) == (sorted([below, first, beyond]), 5)
