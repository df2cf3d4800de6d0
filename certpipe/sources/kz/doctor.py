"""Tries each Kazakh register, and proposes a field map from its columns and cards."""

import orjson

from certpipe.model.document import Kind
from certpipe.model.errors import Unreadable
from certpipe.model.finding import Exam
from certpipe.model.listing import PageQuery
from certpipe.model.source import Source
from certpipe.model.text import counted
from certpipe.sources.checkup import COSTS_REQUESTS, Sheet, check_absence, check_cards, check_paging, check_the_end
from certpipe.sources.kz.client import SynergyClient
from certpipe.sources.kz.form import Field, read_form, row_cells
from certpipe.sources.kz.listing import BodyListing
from certpipe.sources.kz.parser import sources_of
from certpipe.sources.kz.register import USUAL_PAGE, Register, Rows

_MAP_IT = "Check the proposed field map, save it, and name the file in CERTPIPE_KZ__FIELD_MAP."
_OF_AN_ACT = ("number", "registered_on", "body", "applicant_name", "product")
_OF_THE_REST = (*_OF_AN_ACT, "status", "valid_until", "manufacturer_name", "hs_codes")


async def examine(exam: Exam, source: Source, client: SynergyClient) -> None:
    filled = []
    for kind in source.kinds:
        with exam.step(f"{kind} register") as name:
            register = client.register(kind)
            if refusal := await register.open():
                advice = "Use a CERTPIPE_KZ__TOKEN that may read it, or collect the other kinds with --kind."
                exam.failed(name, f"{register.code}: {refusal.detail}", advice)
            elif not register.sample.items:
                exam.skip(name, f"{register.code} is open, and empty")
            else:
                exam.passed(name, f"{register.code} lists {counted(register.sample.total or 0, 'record')}")
                filled.append(register)
                await _register(exam, source, client, register)
        for code in client.api.settings.extras(kind):
            with exam.step(code):
                extra = client.register(kind, code)
                refusal = await extra.open()
                exam.note(
                    code, f"not collected: {refusal.detail}" if refusal else counted(extra.sample.total or 0, "record")
                )
    if filled:  # one platform pages them all
        await _paging(exam, max(filled, key=lambda register: register.sample.total or 0))
        await check_absence(exam, client, filled[0].kind, "0")


async def _register(exam: Exam, source: Source, client: SynergyClient, register: Register) -> None:
    kind = register.kind
    if kind is not Kind.IDENTIFICATION_ACT:
        hides = await client.hides_ended_documents(register)
        advice = "Documents that have ended cannot be found. Use a CERTPIPE_KZ__TOKEN that may list them."
        seen = "only documents in force seem to be listed"
        exam.judge(f"{kind} whole list", not hides, "nothing shows that ended documents are left out", seen, advice)
    await _body_filter(exam, register)
    rows = (await BodyListing(register, "").page(PageQuery(size=USUAL_PAGE))).rows
    cards = await check_cards(exam, source, client, kind, rows, _MAP_IT)
    if any(not card.lstrip().startswith((b"{", b"[")) for card in cards):
        exam.note(f"{kind} card form", "cards come without their outer braces")
    labels = await client.api.columns(register.code)
    fields = {field_id: Field() for field_id in labels}
    fields |= {i: Field([cell]) for item in register.sample.items for i, cell in row_cells(item).items()}
    for card in cards:
        try:
            fields |= {i: found for i, found in read_form(b"", card).items() if found.cells or i not in fields}
        except Unreadable:
            break  # it has been reported
    _field_map(exam, register, fields, labels)


async def _body_filter(exam: Exam, register: Register) -> None:
    kind = register.kind
    body = next(filter(None, map(register.body, register.sample.items)), "")
    field = register.body_field(body)
    seen = "no row names its body, so all records land in `_other`"
    if exam.judge(f"{kind} body column", bool(field), "rows name their body", seen, _MAP_IT) and field:
        found, none = [await register.ask(extra=field.matching(each)) for each in (body, "no such body")]
        works = isinstance(found, Rows) and set(map(register.body, found.items)) == {body}
        works = works and isinstance(none, Rows) and not none.items
        seen = f"the filter by {field.id} is ignored, refused or finds nothing"
        exam.judge(f"{kind} body filter", works, f"{field.id} finds one body's rows", seen, COSTS_REQUESTS)


async def _paging(exam: Exam, register: Register) -> None:
    async def ask(index: int, size: int, descending: bool = True) -> Sheet:
        found = register.granted(await register.ask(index, size, descending=descending))
        return Sheet([str(item.get("documentID")) for item in found.items], found.total)

    first = await check_paging(exam, ask, register.api.settings.page_size, "Set CERTPIPE_KZ__PAGE_SIZE to {}.")
    await check_the_end(exam, ask, first)
    with exam.step("sort") as name:
        reverses = (await ask(0, 1, descending=False)).ids != first.ids[:1]
        exam.note(name, "sortDesc turns the list round" if reverses else "sortDesc changes nothing")


def _field_map(exam: Exam, register: Register, fields: dict[str, Field], labels: dict[str, str]) -> None:
    kind, known = register.kind, register.field_map.known[register.kind]
    ids = sources_of(kind, fields, register.field_map, lambda field_id: labels.get(field_id, ""))
    needed = _OF_AN_ACT if kind is Kind.IDENTIFICATION_ACT else _OF_THE_REST
    lacking = [f"{name}{' (read by its label)' * bool(ids[name])}" for name in needed if not known & set(ids[name])]
    seen = f"no mapped id holds {', '.join(lacking)}"
    exam.judge(f"{kind} field map", not lacking, "the main fields have mapped ids", seen, _MAP_IT)

    def label(field_id: str) -> str:
        return " ".join((fields[field_id].label or labels.get(field_id) or fields[field_id].caption).split())

    lines = [
        f"  {name}: {orjson.dumps(found).decode()}  # {'; '.join(filter(None, map(label, found))) or 'by its id'}"
        for name, candidates in ids.items()
        if (found := [field_id for field_id in candidates if field_id not in known])
    ]
    placed = known.union(*ids.values())
    lines += [f"  # unplaced: {field_id!r} {label(field_id)}".rstrip() for field_id in fields if field_id not in placed]
    if lines:
        exam.proposals["field-map.yaml"] = exam.proposals.get("field-map.yaml", "") + "\n".join(
            [f"{kind}:", *lines, ""]
        )
