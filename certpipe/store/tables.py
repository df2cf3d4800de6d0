"""Every table, declared once. Backup, erasure and repair know the tables only from here."""

from dataclasses import dataclass
from enum import Enum, auto

from certpipe.language import tr


class Role(Enum):
    FACT = auto()  # what a registry or a file said, or what happened
    DERIVED = auto()  # made from facts
    MARKET = auto()  # made from the records, and made again whenever they change or rows are lost
    CHOICE = auto()  # the operator's
    TRANSIENT = auto()  # the next run makes it again, or does without


class Loss(Enum):
    """What a table's lost rows put in doubt. The value tells the operator what brings them back."""

    NOTHING = tr("No document is affected, and the next `certpipe collect` makes up for it.")
    ITSELF = tr("No verdict is affected. Only a backup has its rows: restore one, or set again what is missing.")
    ERASURES = tr("An erased person's data can come back. Run `certpipe erase` again for each person.")
    FILES = tr("No verdict is affected. To withdraw a file, import it again first.")
    RECORDS = tr("Nothing is complete or valid until `certpipe collect` or `replay` restores its rows.")
    CLAIMS = tr("Nothing is complete or valid until `certpipe collect` or `replay` reads the archive again.")
    ARCHIVE = tr(
        "`certpipe collect` or `replay` finds what is lost, and until then nothing is complete or valid. To have it "
        "back, collect its partitions again, import your files again, and load open data with --force."
    )
    COVERAGE = tr("`certpipe collect` asks the registry again for what was lost.")
    SERIES = tr("Look over `certpipe bodies list`, or restore a backup. Then collect again.")
    STATUSES_IN_RUSSIA = tr(
        "No foreign document is valid until the statuses in Russia are loaded again, from each place that they came "
        "from: `certpipe import FILE --source reaeu`, and `certpipe collect reaeu`. If one is gone, add --yes to the "
        "other."
    )

    @property
    def bears_verdicts(self) -> bool:
        """Whether nothing is complete or valid until it is mended."""
        return self in (Loss.RECORDS, Loss.CLAIMS, Loss.ARCHIVE, Loss.COVERAGE, Loss.SERIES)

    @property
    def needs_a_person(self) -> bool:
        """Whether mending leaves something for the operator to do."""
        return self in (Loss.ITSELF, Loss.ERASURES, Loss.ARCHIVE, Loss.SERIES)


@dataclass(frozen=True)
class Table:
    name: str
    role: Role
    loss: Loss
    personal: tuple[str, ...] = ()  # the columns that can name a person
    by_record: bool = False  # its personal columns follow from a record's observations, and are erased with those
    key: tuple[str, ...] = ()  # what tells such a table's rows of one record apart
    backed_up: bool = True


_PARTIES = tuple(
    f"{party}_{field}"
    for party in ("applicant", "manufacturer")
    for field in ("name", "tax_id", "tax_id_type", "ogrn", "okpo", "address")
)
_RECORD_TEXTS = (
    *("applicant_role", "production_sites", "product", "products", "batch_size", "standards", "status_basis"),
    *("status_changes", "body_name", "labs", "accepted_by", "warnings", "item_descriptions"),
)
_MARKET = {
    "market_parties": "name folded id key weaker_key tax_id ogrn",
    "built_mentions": "written",
    "built_links": "id tax_id ogrn",
    "built_documents": "company_id applicant_name applicant_address maker_id manufacturer_name product",
    "built_counts": "label",
    "built_totals": "label",
    "built_shares": "name",
    "built_changes": "company_id applicant_name applicant_tax_id status_basis old new",
    "built_moves": "company_id company_name",
    "built_renewals": "",
    "market_builds": "",
    "remembered_answers": "",
}

# In the order of writing: a table's rows can stand on those above it, and never on those below.
_TABLES = (
    Table("schema_migrations", Role.TRANSIENT, Loss.NOTHING, backed_up=False),
    Table("erased_marks", Role.CHOICE, Loss.ERASURES),
    # What the registries and files have said, and the records that it gives
    Table("dictionary_entries", Role.FACT, Loss.COVERAGE),
    Table("listed_ids", Role.FACT, Loss.COVERAGE),
    Table("loaded_files", Role.FACT, Loss.FILES, ("name",)),
    Table("raw_replies", Role.FACT, Loss.ARCHIVE, ("row", "card", "doubt"), by_record=True, key=("fetched_at",)),
    Table(
        "claims",
        Role.FACT,
        Loss.CLAIMS,
        (*_PARTIES, *_RECORD_TEXTS, "doubt"),
        by_record=True,
        key=("fetched_at", "face"),
    ),
    Table("status_observations", Role.DERIVED, Loss.RECORDS),
    Table("buffered_sightings", Role.DERIVED, Loss.RECORDS),
    Table("russian_statuses", Role.FACT, Loss.STATUSES_IN_RUSSIA),
    Table("change_log", Role.FACT, Loss.ITSELF, ("old", "new"), by_record=True, key=("change", "shown_by")),
    Table("record_versions", Role.DERIVED, Loss.RECORDS, (*_PARTIES, *_RECORD_TEXTS, "news"), by_record=True),
    Table("set_aside", Role.DERIVED, Loss.RECORDS, ("reason",)),
    Table("body_versions", Role.FACT, Loss.NOTHING),
    # How far collection has got
    Table("known_bodies", Role.FACT, Loss.COVERAGE),
    Table("probed_serials", Role.FACT, Loss.COVERAGE),
    Table("series_progress", Role.DERIVED, Loss.COVERAGE),
    Table("checkpoints", Role.TRANSIENT, Loss.NOTHING),
    Table("ledgers", Role.TRANSIENT, Loss.NOTHING),
    Table("verdicts", Role.DERIVED, Loss.COVERAGE),
    Table("status_sweeps", Role.TRANSIENT, Loss.NOTHING),
    Table("parsed_revisions", Role.TRANSIENT, Loss.NOTHING),
    Table("folded_to", Role.TRANSIENT, Loss.NOTHING),
    Table("open_data_months", Role.TRANSIENT, Loss.NOTHING),
    Table("feed_log", Role.FACT, Loss.ITSELF),
    Table("runs", Role.FACT, Loss.ITSELF),
    Table("route_health", Role.TRANSIENT, Loss.NOTHING),
    Table("leases", Role.TRANSIENT, Loss.NOTHING, backed_up=False),
    Table("erasure_work", Role.TRANSIENT, Loss.NOTHING),
    # What people have set
    Table("series_settings", Role.CHOICE, Loss.SERIES),
    Table("country_switches", Role.CHOICE, Loss.SERIES),
    Table("switches", Role.CHOICE, Loss.ITSELF),
    Table("acknowledgements", Role.CHOICE, Loss.ITSELF, ("reason",)),
    Table("collection_orders", Role.CHOICE, Loss.ITSELF),
    Table("watchlists", Role.CHOICE, Loss.ITSELF, ("name", "numbers", "tax_ids", "companies")),
    Table("operator_changes", Role.FACT, Loss.ITSELF, ("subject", "change", "reason")),
    # What people have been told
    Table("watchlist_news", Role.FACT, Loss.ITSELF, ("name", "subject", "text")),
    Table("watchlist_cursors", Role.DERIVED, Loss.NOTHING, ("name",)),
    Table("incident_log", Role.FACT, Loss.ITSELF, ("summary",)),
    Table("alert_messages", Role.FACT, Loss.ITSELF, ("body",)),
    Table("alert_deliveries", Role.TRANSIENT, Loss.NOTHING),
    Table("damaged_parts", Role.FACT, Loss.RECORDS),
    *(  # Which of its ids a company goes by depends on the order in which the parties were met.
        Table(name, Role.MARKET, Loss.NOTHING, tuple(personal.split()), backed_up=name == "market_parties")
        for name, personal in _MARKET.items()
    ),
)
TABLES = {table.name: table for table in _TABLES}


def named(name: str) -> Table:
    """A table that the user keeps in our database is backed up, and no verdict rests on it."""
    return TABLES.get(name) or Table(name, Role.CHOICE, Loss.ITSELF)
