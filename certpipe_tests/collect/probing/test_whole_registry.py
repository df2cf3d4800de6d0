import pytest

from certpipe.simulator import Swis
from certpipe_tests.support.kyrgyz import collect_all, start


@pytest.mark.slow
@pytest.mark.parametrize("matching", ["partial", "exact"])
def test_irregular_bodies_end_equal_to_the_truth_after_an_outage(app, matching):
    swis = app.serve(Swis(seed=3, now=app.clock))
    swis.switches.matching = matching
    codes = swis.populate(4, declarations=6, certificates=6)
    start(app, *swis.first_numbers())
    assert {report.verdict for report in collect_all(app)} == {"complete"}

    for source_id in list(swis.reserved):
        swis.publish(source_id)
    swis.issue(codes[0], "certificate", 1, country="PE")
    swis.issue(codes[0], "certificate", 1, country="CN")
    swis.switches.outage = True
    assert app.collect("kg", "certificate", codes[0]).verdict == "unverified"
    swis.heal()
    app.clock.advance(days=1)
    reports = collect_all(app)
    app.collect("kg", "certificate", codes[0])

    assert [report.verdict for report in reports] == ["complete"] * 8
    app.assert_store_equals(swis)
    assert app.ids("quarantine") == sorted(document.source_id for document in swis.truth() if document.junk)
