"""Ways of PrimeFaces that the simulator does not have."""

from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

import orjson
import pytest

from certpipe.model.document import Kind
from certpipe.model.fetch import Reply, SessionLost, Unrecognised
from certpipe.model.source import Dictionary
from certpipe.settings import Settings
from certpipe.simulator import Eokno
from certpipe.simulator.eokno import pages
from certpipe.sources import source_named
from certpipe.sources.kz_eokno import listing, markup, parser
from certpipe.sources.kz_eokno.protocol import TABLE

FIRST, ROWS = f"{TABLE}_first", f"{TABLE}_rows"
FRONT = f"""<div id="{TABLE}"><table><thead>
<tr><th></th><th>Мәртебе</th><th>Тіркеу нөмірі:</th></tr>
<tr><th></th><th></th><th><input name="{TABLE}:j_idt9:filter"></th></tr></thead></table></div>
<input name="javax.faces.ViewState" value="1:2">"""


class Strict(Eokno):
    """Refuses any page size but five, and answers an offset past the end with the last page."""

    def _update(self, request):
        form = dict(parse_qsl(request.body.decode()))
        if form.get(ROWS, "5") != "5":
            return pages.failure("java.lang.IllegalArgumentException")
        form[FIRST] = min(int(form.get(FIRST, 0)), max(len(self._matches(form)) - 1, 0) // 5 * 5)
        return super()._update(replace(request, body=urlencode(form).encode()))


@pytest.mark.parametrize(("count", "row_count"), [(3, False), (5, True), (15, False), (17, False), (17, True)])
def test_a_refused_page_size_and_a_repeated_last_page_lose_nothing(app, count, row_count):
    eokno = app.serve(Strict(now=app.clock))
    eokno.switches.row_count = row_count
    ids = eokno.add(None, "declaration", count)
    report = app.collect("kz_eokno", "declaration", "_other")
    assert (report.verdict, app.ids()) == ("complete", ids)


def test_one_full_page_that_comes_again_with_no_count_proves_nothing(app):
    eokno = app.serve(Strict(now=app.clock))
    eokno.switches.row_count = False
    ids = eokno.add(None, "declaration", 5)
    assert (app.collect("kz_eokno", "declaration", "_other").verdict, app.ids()) == ("unverified", ids)


def test_a_column_with_only_the_name_of_the_body_leaves_the_numbers_to_tell():
    line = markup.Line("7", {"Орган": "ТОО Пример", "Тіркеу нөмірі": "ЕАЭС KZ 7500101.13.12.00001"})
    columns = [markup.Column("Орган", "body", "a:filter"), markup.Column("Тіркеу нөмірі", "number", "b:filter")]
    front = markup.Table([line], columns=columns)
    assert (listing.owner_of(line), listing.shows_accreditations(front)) == (("declaration", "101"), False)
    assert listing.body_filter(front, "101") == ("number", "101.")


@pytest.mark.parametrize("on_card", [False, True])
@pytest.mark.parametrize(
    ("lines", "doubted"),
    [({"Шегі": "03.02.2031"}, True), ({"Шегі": "03.02.2031", "дейін жарамды": ""}, True), ({"Шегі": "5"}, False)],
)
def test_an_end_date_under_a_new_label_is_not_taken_for_no_end(lines, doubted, on_card):
    row = {"Тіркеу нөмірі": "ЕАЭС KZ 7500101.13.12.00001", "бастап жарамды": "03.02.2025"}
    card = "".join(f"<tr><td>{label}</td><td>{text}</td></tr>" for label, text in (row | lines).items())
    replies = (orjson.dumps(row), f"<table>{card}</table>".encode()) if on_card else (orjson.dumps(row | lines), b"")
    assert (
        parser.parse("7", *replies).warnings == ["unreadable date in end date: it may now be called 'Шегі'"] * doubted
    )


def update(content):
    reply = Reply(200, {}, f"<partial-response>{content}</partial-response>".encode())
    return markup.read_update(reply, markup.read_register(Reply(200, {}, FRONT.encode())).columns)


def changes(cells):
    return f'<changes><update id="{TABLE}"><![CDATA[<tr data-rk="7">{cells}</tr>]]></update></changes>'


def test_filters_in_a_row_of_their_own_and_reflowed_cells_are_read():
    table = update(changes('<td></td><td><span class="ui-column-title">Мәртебе</span>Жарамды</td><td>KZ\x02 1</td>'))
    assert table.columns[2] == ("Тіркеу нөмірі", "number", f"{TABLE}:j_idt9:filter")
    assert table.lines == [("7", {"#1": "", "Мәртебе": "Жарамды", "Тіркеу нөмірі": "KZ  1"})]


def test_a_row_that_does_not_fit_the_headings_is_never_guessed_at():
    with pytest.raises(Unrecognised, match="differ in width: 2 and 3"):
        update(changes("<td>a</td><td>b</td>"))


@pytest.mark.parametrize("content", ['<redirect url="/"/>', "<changes/>"])
def test_an_update_without_the_table_is_a_lost_session_and_no_empty_page(content):
    with pytest.raises(SessionLost):
        update(content)


@pytest.mark.parametrize(
    ("word", "status"), [("ҚҰЖАТ БЕРІЛДІ", "active"), ("Документ выдан", "active"), ("Снят", "terminated")]
)
def test_the_words_for_issued_are_known_and_a_setting_adds_others(word, status):
    source = Settings.of({"CERTPIPE_KZ_EOKNO__STATUSES": "В силе=active; снят = terminated"}).source(
        source_named("kz_eokno")
    )
    row = f'{{"Тіркеу нөмірі": "KZ 7500101.13.12.00001", "Мәртебе": "{word}"}}'.encode()
    assert source.parse_row(Kind.DECLARATION, "7", row, Dictionary()).status == status


def test_a_card_is_read_without_its_row_and_unknown_lines_are_reported():
    card = "<table><tr><td>Тіркеу нөмірі:</td><td>KZ 7500101.13.12.00001</td><td>Ескертпе</td><td>x</td></tr></table>"
    document = parser.parse("7", b"", card.encode())
    assert (document.number, document.unread_fields, document.warnings) == ("KZ 7500101.13.12.00001", ["Ескертпе"], [])


@pytest.mark.parametrize(
    "card",
    [
        "<div><b>Тіркеу нөмірі</b><span>KZ 7500101.13.12.00001</span></div>",
        "<table><tr><th>Тіркеу нөмірі</th><th>Мәртебе</th></tr><tr><td>KZ 7500101.13.12.00001</td></tr></table>",
    ],
)
def test_a_card_in_another_layout_is_kept_and_its_row_gives_the_values(card):
    body = markup.read_card(Reply(200, {}, card.encode()))
    document = parser.parse("7", '{"Тіркеу нөмірі": "KZ 7500101.13.12.00001"}'.encode(), body)
    assert (document.number, document.unread_fields) == ("KZ 7500101.13.12.00001", ["the whole card"])


@pytest.mark.parametrize(("page", "error"), [(FRONT, SessionLost), ("<p>Техникалық жұмыстар</p>", Unrecognised)])
def test_neither_the_register_nor_a_notice_passes_for_a_card(page, error):
    with pytest.raises(error):
        markup.read_card(Reply(200, {}, page.encode()))
