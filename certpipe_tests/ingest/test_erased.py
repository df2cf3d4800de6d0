from certpipe.ingest.erased import frozen, lend_details
from certpipe.model.document import Document, Production, Status


def test_an_erased_row_lends_a_card_the_details_that_it_lacks_and_no_others():
    def document(**fields):
        return Document(number="1", country="RU", status=Status.ACTIVE, **fields)

    lent = {"production": Production.BATCH, "product_groups": ["Чай"], "batch_size": "40 кг"}
    card = document(scheme="1д")
    lend_details(frozen(document(scheme="3д", product="Чай зелёный", **lent)), card)
    assert card == document(scheme="1д", **lent)
