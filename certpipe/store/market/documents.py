"""Copies documents into the market tables, as last seen, and with the ids of their parties."""

from certpipe.store.engine.database import Database
from certpipe.store.market.builds import MONTH, SHOWN, Month, fill, ids_of, within
from certpipe.store.market.parties import APPLICANT, BODY, LAB, MAKER, resolved

_KEY = "source, kind, source_id"
# A private person with no id is nobody else, so the document itself gives the id.
_ID = "if(endsWith({0}.id, '-p'), concat({0}.id, lower(hex(cityHash64('{0}', source, kind, source_id)))), {0}.id)"
# A term can end between two builds. Its last day counts, and ends at the issuing country's midnight.
_LAPSES_AT = """multiIf(verdict = 'expired', 0,
    valid_until IS NULL OR verdict IN ('suspended', 'terminated') AND status != 'archived', 4294967295,
    clamp((toInt64(assumeNotNull(valid_until)) + 1) * 86400 - utc_offset * 3600, 0, 4294967295))"""


def build(database: Database, months: list[Month], links: int) -> None:
    """The months are those of one partition."""
    ids = ids_of(database, months)
    firms, makers, accredited = (
        resolved(sides, links, months[0].build) for sides in (["applicant"], ["maker"], ["body", "lab"])
    )
    # Where a registry does not date a change, the day on which we saw it happen stands in. A lifted suspension counts.
    select = f"""
        WITH assumeNotNull((
            SELECT (arrayPushBack(groupArray(party), 0), arrayPushBack(groupArray(id), '')) FROM ({accredited})
        )) AS codes,
            ifNull(status_changed_on, if(previous_status != '', toDate32(status_since), registered_on)) AS changed_on,
            arrayMap(lab -> transform(cityHash64({LAB}), codes.1, codes.2, ''), labs) AS tested_by,
            ifNull(valid_until >= yesterday(), true) AS may_expire,
            -- Only the Russian ones, since a renewal may list other models. A category's title takes the first five.
            arraySlice(arrayFilter(word -> word >= 'а', splitByNonAlpha(lowerUTF8(leftUTF8(product, 100)))), 1, 7)
                AS first_words,
            -- A document often repeats its applicant as the maker, without the ids.
            maker.tax_id = '' AND maker.ogrn = '' AND maker.id != '' AND maker.folded_hash = firm.folded_hash
                AND (manufacturer_country = '' OR applicant_country = '' OR manufacturer_country = applicant_country)
                AS own_make,
            {_ID.format("firm")} AS company_id
        SELECT {months[0].build:d}, {MONTH}, {_KEY}, number, registered_on, valid_until, country, production, scheme,
            depth, if(doubt = 'old', 'valid', verdict), {_LAPSES_AT}, replaces != '', replaced_by,
            greatest(
                if(verdict = 'suspended' OR previous_status LIKE '%suspended', changed_on, NULL),
                arrayReduce('maxOrNull', arrayMap(past -> if(past.1 LIKE '%suspended', past.2, NULL), status_changes))
            ),
            if(status IN ('terminated', 'invalid'), changed_on, NULL),
            company_id, applicant_name, firm.tax_id, applicant_tax_id_type, firm.ogrn, applicant_country,
            applicant_role, applicant_address,
            if(own_make, company_id, {_ID.format("maker")}), manufacturer_name,
            if(own_make, firm.tax_id, maker.tax_id), if(own_make, firm.ogrn, maker.ogrn),
            manufacturer_country, transform(cityHash64({BODY}), codes.1, codes.2, ''), body_name,
            arrayDistinct(arrayFilter(code -> code != '', tested_by)), tested_by,
            labs.name, labs.accreditation, labs.country, labs.protocol_number, labs.protocol_date,
            product,
            if(may_expire, bitXor(cityHash64(first_words), cityHash64(emptyArrayString())), 0),  -- 0 for no words
            if(may_expire AND maker.id != '' AND manufacturer_name != '', maker.folded_hash, 0),
            if(may_expire, url, ''), brands, emptyArrayToSingle(hs_codes), okpd2_codes, regulations
        FROM record_validity AS held
        LEFT ANY JOIN ({firms}) AS firm ON firm.party = cityHash64({APPLICANT})
        LEFT ANY JOIN ({makers}) AS maker ON maker.party = cityHash64({MAKER})
        WHERE NOT superseded AND {within(months)} AND {ids}"""
    fill(database, "built_documents", months[0].build, select)
    _build_changes(database, months, ids)


def _build_changes(database: Database, months: list[Month], ids: str) -> None:
    """Each document's last change. One that was merely backfilled has had none, but those of the record before it."""
    logged = f"FROM change_log FINAL WHERE NOT (withdrawn OR backfilled OR moot) AND {ids}"
    numbered = f"""SELECT {_KEY}, (kind, {MONTH}, substringIndex(number_key, ':', -1)) AS document, first_seen,
        withdrawn AS gone FROM record_versions FINAL WHERE {ids}"""
    inherited = f"""
        SELECT {_KEY}, change, noticed_at, old, new FROM ({numbered} AND {SHOWN}) AS heir
        JOIN (
            SELECT document, gone, change, noticed_at, old, new FROM (SELECT * {logged}) AS entry
            JOIN (
                {numbered} AND (superseded OR withdrawn)
                AND source_id IN (SELECT source_id FROM record_versions WHERE {ids} AND (superseded OR withdrawn))
            ) AS former USING ({_KEY})
        ) AS earlier USING (document) WHERE gone OR noticed_at < first_seen"""
    built = f"FROM built_documents WHERE build = {months[0].build:d}"
    select = f"""
        SELECT build, month, {_KEY}, number, applicant_name, applicant_tax_id, last.1, last.2, previous_status, status,
            status_changed_on, status_basis, replaced_by, first_seen, last_seen, url, last.3, last.4, company_id
        FROM (SELECT * FROM documents WHERE {within(months)} AND {ids}) AS held
        JOIN (
            SELECT {_KEY}, last, build, month, company_id
            FROM (SELECT {_KEY}, build, month, company_id {built}) AS named
            JOIN (
                SELECT {_KEY}, argMax((toString(change), noticed_at, old, new), (noticed_at, change = 'status', change))
                    AS last
                FROM (SELECT {_KEY}, change, noticed_at, old, new {logged} UNION ALL {inherited}) GROUP BY {_KEY}
            ) AS logged USING ({_KEY})
        ) AS news USING ({_KEY})"""
    fill(database, "built_changes", months[0].build, select)
