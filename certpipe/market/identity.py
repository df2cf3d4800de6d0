"""Which parties are one company, one body or one lab. Pure. A missed merge is preferred to a wrong one."""

import re
from hashlib import blake2b
from typing import NamedTuple

import polars as pl
from polars import col

from certpipe.clean.company import identifier_type, is_placeholder, is_russian_okpo
from certpipe.clean.names import is_private_person, lost_letters, spellings
from certpipe.clean.number import fold
from certpipe.model.document import MEMBERS

PERSON = "p"  # in place of an id. Each document of a private person with no id then gets one of its own
_ISSUERS = {"inn": "RU", "bin": "KZ", "iin": "KZ", "unp": "BY", "kg_inn": "KG", "am_tin": "AM"}
# A Russian accreditation keeps its last six characters when it is renewed. These patterns read folded text.
_RUSSIAN = re.compile(r"(?:RARU|POCCRU0001)(\d\d\w\w\d\d)(?:OT\d.*|\D+\d{8}\D{0,4})?$")
_IN_A_NAME = re.compile(r"(?:RA\.RU|РОСС RU\.0001)\.\d\d\w\w\d\d\b")
_BODIES = {"KG": r"(?:KG417\D*)?0*(\d{1,3})", "BY": r"(?:BY112)?(\d{5})", "KZ": r"(?:KZ)?(\d{7})"}
_PRESENT_FORM = re.compile(r"RA\.RU\.\d\d[А-Я\d]{2}\d\d|\d{3}|BY/112 \d{3}\.\d\d")


class Known(NamedTuple):
    """What one way of writing a party says by itself."""

    folded: str = ""  # its spellings, for search
    id: str = ""
    key: str = ""  # parties with one key are one
    weaker_key: str = ""  # another id or spelling that it shows
    tax_id: str = ""
    ogrn: str = ""
    precedence: int = 0  # the least gives its id to the rest


def company(name: str, tax_id: str, ogrn: str, okpo: str, country: str, region: str, build: int) -> Known:
    """`build` is the one that first met it, so that a company keeps its first id."""
    names = spellings(name)
    folded, land = " / ".join(names), country or "XX"
    if tax_id or ogrn or okpo:
        tax_id, ogrn, okpo = ["" if not each or is_placeholder(each) else each for each in (tax_id, ogrn, okpo)]
    # A foreign id can pass for one of the union's. Russia gives foreign companies INNs that begin with 9909.
    if (tax_id or ogrn or okpo) and (country in MEMBERS or not country or tax_id.startswith("9909")):
        issuer = tax_id and _ISSUERS.get(identifier_type(tax_id, country))
        sound_ogrn = ogrn if ogrn and identifier_type(ogrn, "") == "ogrn" else ""
        sound_okpo = okpo if okpo and (country != "RU" or is_russian_okpo(okpo)) else ""
        ids = ((issuer, tax_id), ("RU", sound_ogrn), (country, sound_okpo))
        keys = [f"{by}-{each}" for by, each in ids if by and each]
        if keys:
            return Known(folded, keys[0], keys[0], "".join(keys[1:2]), tax_id if issuer else "", sound_ogrn, build)
    if tax_id or ogrn or okpo:  # mistyped or foreign: it joins nobody, and still tells namesakes apart
        key = f"{land}-{_named(*names[:1], tax_id, ogrn, okpo)}" if names else f"{land}-{PERSON}"
        return Known(folded, key, key if names else "", "", tax_id, ogrn, build)
    if not names:
        return Known()
    if is_private_person(name):
        return Known(folded, f"{land}-{PERSON}")
    # Each region has its own «Вектор».
    keys = [f"{land}-{_named(each + lost_letters(name, each), region)}" for each in names]
    return Known(folded, keys[0], keys[0], "".join(keys[1:]), "", "", build)


def accredited(role: str, name: str, code: str, country: str) -> Known:
    """A body or a lab. Its id is its accreditation number, in the newest form that any record shows."""
    code = code.strip() or "".join(_IN_A_NAME.findall(name)[:1])
    plain = re.sub(r"[\W_]", "", fold(code))
    if role == "body" and not (re.search("[1-9]", plain) or spellings(code)):  # «нет»
        return Known()
    if role == "lab" and not re.search("[1-9]", plain):
        names = spellings(name)
        return Known(id=_named(names[0]), key=f"lab {_named(names[0])}") if names else Known()
    national = _BODIES.get(country) if role == "body" else None
    same = _RUSSIAN.search(plain) or (national and re.fullmatch(national, plain))
    precedence = 0 if _PRESENT_FORM.fullmatch(code) else 1 if plain.startswith("RARU") else 2
    return Known(id=code, key=f"{role} {country} {same[1] if same else plain}", precedence=precedence)


def resolve(parties: pl.DataFrame) -> pl.DataFrame:
    """The `party`, `id`, `tax_id` and `ogrn` of each party for which others have more to say than it does itself.

    `parties` holds all that share a key with any of them. `first_seen` is null for one that no record shows any more.
    """
    live = col("first_seen").is_not_null()
    # Millions of keys are joined and sorted several times as fast by their hashes.
    parties = parties.filter(col("key") != "", live | (col("role") == "company")).with_columns(
        col("key", "weaker_key").hash(), root=col("key").hash(), form=col("weaker_key").str.len_bytes()
    )
    stray = col("party").is_in(_strays(parties.filter(live, col("tax_id") != "")).implode())
    own_ids = {"id": "RU-" + col("ogrn"), "tax_id": pl.lit(""), "form": pl.lit(0, pl.UInt32)}
    own_ids |= dict.fromkeys(("key", "root"), col("weaker_key"))
    parties = parties.with_columns(col("id", "tax_id", "ogrn").name.prefix("said_")).with_columns(
        pl.when(stray).then(value).otherwise(name).alias(name) for name, value in own_ids.items()
    )
    shown = parties.filter(live, col("form") > 0).select("folded_hash", "form", root="weaker_key", stronger="key")
    # An OGRN beside two INNs, or an INN beside two OGRNs, is somebody's slip. Then the name has to agree too.
    plain = (
        shown.unique(["root", "stronger"])
        .filter(col("root").is_unique(), pl.len().over("stronger", "form") == 1)
        .select("root", "stronger")
    )
    by_name = (
        shown.drop("form").unique().filter(pl.len().over("root", "folded_hash") == 1).rename({"stronger": "namesake"})
    )
    for _ in range(2):  # an OKPO leads to an OGRN, and that to an INN
        parties = (
            parties.join(plain, on="root", how="left")
            .join(by_name, on=["root", "folded_hash"], how="left")
            .with_columns(root=pl.coalesce("stronger", "namesake", "root"))
            .drop("stronger", "namesake")
        )
    own = col("key") == col("root")
    free = own | ~col("key").is_in(parties["root"].implode())  # a key that others still go by names no second company
    gives = {"id": free, "tax_id": live & (col("tax_id") != "")}
    # Of several, it is one that no other company shows, and then the latest: an OGRN begins with its year.
    ogrns = parties.filter(live, col("ogrn") != "").select("root", new_ogrn="ogrn").unique()
    ogrns = ogrns.sort(col("new_ogrn").is_unique(), "new_ogrn").unique("root", keep="last")
    names = (*gives, "ogrn")
    for by in (col("party"), ~own, col("first_seen"), col("precedence")):  # quicker than one sort by all four
        parties = parties.sort(by, nulls_last=True, maintain_order=True)
    return (
        parties.with_columns(pl.when(given).then(name).alias(f"new_{name}") for name, given in gives.items())
        .join(ogrns, on="root", how="left", maintain_order="left")
        .with_columns(col("^new_.*$").first(ignore_nulls=True).over("root").fill_null(""))
        .filter(live, col("new_id") != "")
        .filter(pl.any_horizontal(col(f"said_{name}") != col(f"new_{name}") for name in names))
        .select("party", *(col(f"new_{name}").alias(name) for name in names))
    )


def _strays(taxed: pl.DataFrame) -> pl.Series:
    """The parties that show a company's INN by a slip: their OGRN and their name are both another's.

    The INN is that firm's whose OGRN stands beside no other, and which is written in the most ways, or was met first.
    """
    firms = taxed.filter(col("ogrn").str.len_bytes() == 13)  # a sole trader who starts anew gets a new one
    pairs = firms.select("key", "weaker_key").unique().with_columns(shared=col("weaker_key").is_duplicated())
    pairs = pairs.filter(col("key").is_duplicated())
    ways = taxed.join(pairs, on="key", how="semi").group_by("key", "folded_hash").agg(rarity=-pl.len().cast(pl.Int64))
    firms = firms.join(pairs, on=["key", "weaker_key"]).join(ways, on=["key", "folded_hash"])
    owners = firms.sort("shared", "rarity", "precedence", "first_seen", "party").unique("key", keep="first")
    names = firms.join(owners, on=["key", "weaker_key"], how="semi")
    return firms.join(names, on=["key", "folded_hash"], how="anti")["party"]


def _named(*parts: str) -> str:
    return "n" + blake2b("\n".join(parts).replace(" ", "").encode(), digest_size=8).hexdigest()
