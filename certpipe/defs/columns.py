"""The chief columns of a record, for assets whose schema must be known before the store is opened."""

import dagster as dg

RECORD_COLUMNS = dg.TableSchema(
    [
        dg.TableColumn(*column)
        for column in (
            ("source", "String", "The registry. With `kind` and `source_id`, the key"),
            ("kind", "String", "declaration, certificate or identification_act"),
            ("source_id", "String", "The registry's own id"),
            ("number", "String", "As registered"),
            ("number_key", "String", "Equal for all spellings of the number"),
            ("country", "String", "The issuing country"),
            ("status", "String", "The registry's word, never derived from a date"),
            ("registered_on", "Nullable(Date32)", "The day of registration"),
            ("valid_until", "Nullable(Date32)", "The last day on which it is valid"),
            ("applicant_name", "String", "Who holds the document"),
            ("applicant_tax_id", "String", "The holder's tax number"),
            ("manufacturer_name", "String", "Who makes the product"),
            ("manufacturer_country", "String", "The country of manufacture"),
            ("product", "String", "The product's general name"),
            ("hs_codes", "Array(String)", "Customs codes"),
            ("regulations", "Array(String)", "Technical regulations"),
            ("body_code", "String", "The certification body"),
            ("depth", "String", "`card`, or `row` while only the list's row is held"),
            ("as_of", "DateTime64(6, 'UTC')", "When the status was last vouched for"),
            ("partition_key", "String", "Its day or body"),
        )
    ]
)
