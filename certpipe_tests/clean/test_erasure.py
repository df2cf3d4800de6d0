import pytest

from certpipe.clean.erasure import ERASED, Erased, full_name, mark_of, name_key
from certpipe.model.document import Document, Party, Status

NAME, TAX_ID = "Стираева Мария Львовна ИП", "990000000115"
HER = Erased({"salt": {mark_of("salt", text) for text in (TAX_ID, full_name(NAME), name_key(NAME))}})


def document(**fields):
    return Document(number="1", country="RU", status=Status.ACTIVE, **fields)


@pytest.mark.parametrize(
    "name", ["ИП Стираева Мария Львовна", NAME, "Мария Львовна Стираева (ИП)", "Самозанятая СТИРАЕВА МАРИЯ ЛЬВОВНА"]
)
def test_her_address_goes_wherever_her_title_stands(name):
    assert HER.without(document(applicant=Party(name=name, address="ул. Забытая, 7"))).applicant == Party(name=ERASED)


@pytest.mark.parametrize(
    ("name", "hers"),
    [
        ("Стираевой Марии Львовны", True),
        ("Марией Львовной Стираевой", True),
        ("Стираеву Марию Львовну", True),
        ("Стираевой Марины Львовны", False),
        ("Стираева Мария Львовича", False),
    ],
)
def test_her_name_goes_from_another_s_document_in_any_case_and_order(name, hers):
    clean = HER.without(document(applicant=Party(name="ООО «Лес»"), product=f"Шапки по заказу ИП {name} оптом"))
    assert clean.product == f"Шапки по заказу ИП {ERASED if hers else name} оптом"


def test_an_initial_takes_no_part_of_a_word():
    hers = document(applicant=Party(name="ИП Стираева М.Л.", tax_id=TAX_ID), product="От Стираевой малиновое")
    assert HER.without(hers).product == f"От {ERASED} малиновое"
