"""Makes up documents, in the proportions that real days have."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta
from random import Random
from typing import TypeVar
from uuid import UUID

from certpipe.simulator.catalogue import FAMILIES, Family
from certpipe.simulator.companies import LABS, company, person
from certpipe.simulator.countries import IMPORTS
from certpipe.simulator.documents import Company, Document, Item, Output
from certpipe.simulator.truth import Kind, State, Truth

T = TypeVar("T")

_FAMILY_DRAW = tuple(family for family in FAMILIES for _ in range(family.weight))
_OUTPUTS: dict[Output, float] = {"serial": 74, "batch": 23, "single": 3}
_STATES: dict[State, float] = {"active": 98.5, "terminated": 1, "suspended": 0.5}
_BRANDS = ("Ромашка", "NORDVIK", "Три кита", "Lumo & Co", "Зёрнышко", "KESTRA", "")
_TERMS = tuple(timedelta(days) for days in (182, 364, 1095, 1095, 1825, 1825))


class Maker:
    def __init__(self, rng: Random) -> None:
        self.rng = rng

    def pick(self, weights: Mapping[T, float]) -> T:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def uuid(self) -> str:
        return str(UUID(int=self.rng.getrandbits(128), version=4))

    def document(
        self,
        kind: Kind,
        country: str,
        day: date,
        *,
        origin: str | None = None,
        applicant_from: str | None = None,
        line_breaks: bool = True,
    ) -> Document:
        """A document that still lacks its id, number and body, which are each registry's own business."""
        rng = self.rng
        origin = origin or (country if rng.random() < 0.42 else self.pick(IMPORTS))
        applicant = company(applicant_from or country, rng.randrange(600))
        family = rng.choice(_FAMILY_DRAW)
        items = tuple(self._item(family) for _ in range(rng.choice((1, 1, 1, 2, 3))))
        product = f"{family.title}: {items[0].name}"
        if rng.random() < 0.15:
            product += ("\r\n" if line_breaks else " ") + f'серия "Люкс"; партия «{rng.randrange(1000)}»'
        return Document(
            kind=kind,
            country=country,
            registered_on=day,
            valid_until=None if rng.random() < 0.03 else day + rng.choice(_TERMS),
            applicant=applicant,
            manufacturer=applicant if origin == applicant.country else company(origin, rng.randrange(200)),
            product=product,
            items=items,
            regulations=family.regulations,
            output=self.pick(_OUTPUTS),
            labs=tuple(rng.sample(LABS, rng.choice((1, 1, 1, 2)))),
            rank=rng.random(),
            status=self.pick(_STATES),
        )

    def copy(self, truth: Truth) -> Document:
        """Another registry's record of the same document, still without an id."""
        made_in = truth.manufacturer_country or truth.country
        return Document(
            kind=truth.kind,
            country=truth.country,
            number=truth.number,
            real_number=truth.number,
            body=truth.body,
            status=truth.status,
            registered_on=truth.registered_on,
            valid_until=truth.valid_until,
            applicant=Company(truth.applicant_name, truth.country, "", person(0), truth.applicant_tax_id),
            manufacturer=Company(truth.manufacturer_name, made_in, "", person(0)),
            product=truth.product,
            items=(Item(truth.product, "", truth.hs_codes),),
            regulations=truth.regulations,
            output="serial",
            labs=(),
            rank=self.rng.random(),
        )

    def _item(self, family: Family) -> Item:
        rng = self.rng
        codes = tuple(rng.sample(family.hs_codes, rng.choice((1, 1, 2, 3))))
        return Item(f"{rng.choice(family.goods)}, артикул {rng.randrange(10_000):04}", rng.choice(_BRANDS), codes)


def itemise(document: Document) -> Document:
    """For registries that only list the goods: the product text becomes their names, joined by semicolons."""
    first, *others = document.items
    document.items = (replace(first, name=document.product), *others)
    document.product = "; ".join(item.name for item in document.items)
    return document
