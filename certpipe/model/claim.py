"""A claim is what one origin said of one id at one time. Claims travel as frames, with a column for each field."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

import polars as pl

from certpipe.model.document import Production, Status


class Face(StrEnum):
    """Claims of one moment are taken in this order."""

    LINE = "line"  # of a file
    ROW = "row"  # of a list
    CARD = "card"
    SEEN = "seen"  # the list has shown the row again, unchanged
    DENIED = "denied"  # the registry has no such card
    LOST = "lost"  # damage has taken whatever was said then
    # Judgements of the claim that came in at the same moment
    ACCEPTED = "accepted"
    WITHDRAWN = "withdrawn"
    UNARCHIVED = "unarchived"  # damage has taken its reply


class Flaw(StrEnum):
    NONE = ""
    UNREADABLE = "unreadable"
    DOUBTED = "doubted"  # by its parser
    UNDATED = "undated"  # a line that may be as new as its loading
    UNCARDED = "uncarded"  # a row whose card was asked for, and did not come
    UNSURE = "unsure"  # an export did not call it valid, it gives a day of termination, or it is a closed version


class Term(StrEnum):
    READ = "read"  # an end date, or that there is none
    UNSTATED = "unstated"
    UNREADABLE = "unreadable"


class Role(Enum):
    IDENTITY = auto()  # a card must have it if its row has
    VITAL = auto()  # the same, and the verdict rests on it
    DETAIL = auto()  # a card must have it if an earlier card had
    REMARK = auto()


class Given(Enum):
    """Which believed claim gives a field. The best is a card, then a line, then a row; of equals, the latest."""

    LATEST = auto()  # the latest that has it
    BEST = auto()  # the best that has it
    WITH_NUMBER = auto()  # the best that has the latest number
    WITH_STATUS = auto()  # the best of those that have confirmed the present status
    ALONE = auto()  # the best, even if it has none


@dataclass(frozen=True)
class Field:
    name: str
    dtype: pl.DataType
    role: Role = Role.DETAIL
    given: Given = Given.BEST
    coded: bool = False  # a gap in the registry's dictionaries leaves it blank
    blank: str = ""

    @property
    def filled(self) -> pl.Expr:
        column = pl.col(self.name)
        if isinstance(self.dtype, pl.List):
            return column.list.len() > 0
        return column.is_not_null() if self.dtype == DAY else column != (self.blank if self.dtype == TEXT else 0)


TEXT, DAY, MOMENT, FLAG, TEXTS = pl.String(), pl.Date(), pl.Datetime("us", "UTC"), pl.Boolean(), pl.List(pl.String)
ITEM: dict[str, pl.DataType] = dict.fromkeys(("name", "brand", "model", "article"), TEXT)
ITEM |= {"hs_codes": TEXTS, "gtins": TEXTS}
TEST: dict[str, pl.DataType] = dict.fromkeys(("name", "accreditation", "country", "protocol_number"), TEXT)
TEST |= {"protocol_date": DAY}
_STATE = pl.Struct({"status": TEXT, "changed_on": DAY, "basis": TEXT})
PARTIES = ("applicant", "manufacturer")
PARTY = ("name", "tax_id", "tax_id_type", "ogrn", "okpo", "country", "address")

FIELDS = (
    Field("number", TEXT, Role.IDENTITY, Given.WITH_NUMBER),
    Field("number_key", TEXT, Role.REMARK, Given.WITH_NUMBER),
    Field("applicant_name", TEXT, Role.IDENTITY),
    Field("product", TEXT, Role.IDENTITY),
    Field("hs_codes", TEXTS, Role.IDENTITY, coded=True),
    Field("status", TEXT, Role.REMARK, Given.WITH_STATUS, blank=Status.UNKNOWN),
    Field("status_raw", TEXT, Role.REMARK, Given.WITH_STATUS),
    Field("status_changed_on", DAY, Role.REMARK, Given.WITH_STATUS),
    Field("status_basis", TEXT, Role.REMARK, Given.WITH_STATUS),
    Field("registered_on", DAY, Role.VITAL, Given.LATEST),
    Field("valid_until", DAY, Role.VITAL, Given.LATEST),
    *(Field(f"applicant_{name}", TEXT, coded=name == "country") for name in PARTY[1:]),
    *(Field(f"manufacturer_{name}", TEXT, coded=name == "country") for name in PARTY),
    *(Field(name, TEXT) for name in ("country", "batch_size", "blank_number", "applicant_role", "body_code")),
    *(Field(name, TEXT) for name in ("body_name", "replaces", "replaced_by")),
    *(Field(name, TEXTS) for name in ("production_sites", "item_descriptions", "product_groups", "standards")),
    Field("production", TEXT, blank=Production.UNKNOWN),
    Field("scheme", TEXT, coded=True),
    Field("okpd2_codes", TEXTS, coded=True),
    Field("regulations", TEXTS, coded=True),
    Field("products", pl.List(pl.Struct(ITEM)), coded=True),
    Field("labs", pl.List(pl.Struct(TEST)), coded=True),
    Field("status_changes", pl.List(_STATE), Role.REMARK),
    Field("registry_updated_at", pl.Int64(), Role.REMARK),
    Field("accepted_by", TEXT, Role.REMARK),
    Field("url", TEXT, Role.REMARK),
    Field("unread_fields", TEXTS, Role.REMARK, Given.ALONE),
    Field("warnings", TEXTS, Role.REMARK, Given.ALONE),
)
CONTENT = tuple(field for field in FIELDS if field.role is not Role.REMARK)
DOCUMENT = {field.name: field.dtype for field in FIELDS}

KEY = ["source", "kind", "source_id"]
CLAIM: dict[str, pl.DataType] = {
    **dict.fromkeys(KEY, TEXT),
    "fetched_at": MOMENT,  # when it came in, which names it among those of its id and face
    "face": TEXT,
    "as_of": MOMENT,  # the time that it speaks for
    **dict.fromkeys(("origin", "via", "handle", "partition_key"), TEXT),
    "fingerprint": pl.UInt64(),
    "rank": pl.UInt8(),
    "versioned": FLAG,
    "one_id_space": FLAG,
    "revision": pl.UInt16(),  # of its parser; 0 if it was taken from a record
    "unresolved": FLAG,  # the registry's dictionaries lacked an entry that it needs
    "flaw": TEXT,
    "doubt": TEXT,  # the parser's words
    "from_row": TEXTS,  # the fields that a card has only from its row
    "term": TEXT,
    **DOCUMENT,
}

# A word that we do not know is a status too.
HAS_STATUS = (pl.col("status") != Status.UNKNOWN) | (pl.col("status_raw") != "")
ACTIVE = pl.col("status") == Status.ACTIVE
NUMBER_CORE = pl.col("number_key").str.split(":").list.last()  # the key without its series


def has_face(*faces: Face) -> pl.Expr:
    return pl.col("face").is_in([face.value for face in faces])


def completed(frame: pl.DataFrame, schema: dict[str, pl.DataType] = CLAIM) -> pl.DataFrame:
    """With the schema's columns alone, and blanks in those that it lacks."""
    blanks = {field.name: str(field.blank) for field in FIELDS}

    def blank(name: str, dtype: pl.DataType) -> pl.Expr:
        value: object = [] if isinstance(dtype, pl.List) else blanks.get(name, "") if dtype == TEXT else 0
        return pl.lit(None if dtype == DAY else value).cast(dtype).alias(name)

    lacking = [blank(name, dtype) for name, dtype in schema.items() if name not in frame.columns]
    return frame.with_columns(lacking).select(*schema).cast(pl.Schema(schema))
