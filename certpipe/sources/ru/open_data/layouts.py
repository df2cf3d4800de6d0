"""The columns of FSA's open data. Those with people's contacts and signatures are not read."""

from certpipe.model.document import Kind
from certpipe.model.file_layout import FileLayout
from certpipe.model.record import Origin

_MODERN = {
    "source_id": ["id"],
    "status": ["Статус"],
    "registered_on": ["Дата рег"],
    "valid_until": ["Срок действия"],
    "blank_number": ["Номер бланка"],
    "regulations": ["Тех регламенты"],
    "product_groups": ["Группа продукции"],
    "scheme": ["Схема"],
    "production": ["Тип объекта декл", "Тип объекта серт"],
    "applicant_role": ["Тип декларанта", "Вид заявителя"],
    "applicant_name": ["Заявитель"],
    "applicant_address": ["Адрес заявителя"],
    "applicant_tax_id": ["ИНН заявителя"],
    "applicant_ogrn": ["ОГРН заявителя"],
    "manufacturer_name": ["Изготовитель"],
    "manufacturer_address": ["Адрес изготовителя"],
    "manufacturer_tax_id": ["ИНН производителя", "ИНН изготовителя"],
    "manufacturer_ogrn": ["ОГРН изготовителя"],
    "manufacturer_country": ["Происхождение продукции", "Происх продукции"],
    "production_sites": ["Филиал изготовителя"],
    "body_code": ["ОС"],
    "product": ["Полное наименование", "Полное наименование продукции"],
    "batch_size": ["Размер партии"],
    "products": ["Обозначение", "Обозначение продукции"],
    "brands": ["Торговая марка", "Марка продукции"],
    "model": ["Модель", "Модель продукции"],
    "article": ["Артикул", "Артикул продукции"],
    "hs_codes": ["Коды ОКПД2/ТНВЭД"],
    "gtins": ["Глобальный номер GTIN"],
    "standards": ["Стандарт продукции", "Стандарты продукции"],
    "suspended_on": ["Дата приостановки"],
    "terminated_on": ["Дата прекращения"],
    "resumed_on": ["Дата возобновления"],
    "extended_on": ["Дата продления"],
    "lab_accreditations": ["ИЛ"],
    "protocol_dates": ["Дата протокола ИЛ", "Жата протокола ИЛ"],
    "protocol_numbers": ["Номер протокола ИЛ"],
}
_LEGACY = {
    "number": ["reg_number"],
    "status": ["decl_status", "cert_status"],
    "registered_on": ["date_beginning", "date_begining"],
    "valid_until": ["date_finish"],
    "scheme": ["declaration_scheme", "product_scheme"],
    "production": ["product_object_type_decl", "product_object_type_cert"],
    "okpd2_codes": ["product_okpd2"],
    "hs_codes": ["product_tn_ved"],
    "regulations": ["product_tech_reg"],
    "product_groups": ["product_group"],
    "product": ["product_name"],
    "products": ["asproduct_info", "product_info"],
    "standards": ["product_national_standart"],
    "body_name": ["organ_to_certification_name"],
    "body_code": ["organ_to_certification_reg_number"],
    "applicant_role": ["applicant_type"],
    "manufacturer_country": ["manufacturer_country"],
    "production_sites": ["manufacturer_address_filial"],
    **{
        f"{role}_{ours}": [f"{role}_{theirs}"]
        for role in ("applicant", "manufacturer")
        for ours, theirs in {"name": "name", "tax_id": "inn", "ogrn": "ogrn", "address": "address"}.items()
    },
}
# The files of a period have no headings, and keep the order of those that have.
_DECLARATIONS = """
    id_decl reg_number decl_status decl_type date_beginning date_finish declaration_scheme product_object_type_decl
    product_type product_group product_name asproduct_info product_tech_reg organ_to_certification_name
    organ_to_certification_reg_number basis_for_decl old_basis_for_decl applicant_type person_applicant_type
    applicant_ogrn applicant_inn applicant_name manufacturer_type manufacturer_ogrn manufacturer_inn manufacturer_name
"""
_CERTIFICATES = """
    id_cert cert_status cert_type reg_number date_begining date_finish product_scheme product_object_type_cert
    product_type product_okpd2 product_tn_ved product_tech_reg product_group product_name product_info applicant_type
    person_applicant_type applicant_ogrn applicant_inn applicant_phone applicant_fax applicant_email applicant_website
    applicant_name applicant_director_name applicant_address applicant_address_actual manufacturer_type
    manufacturer_ogrn manufacturer_inn manufacturer_phone manufacturer_fax manufacturer_email manufacturer_website
    manufacturer_name manufacturer_director_name manufacturer_country manufacturer_address manufacturer_address_actual
    manufacturer_address_filial organ_to_certification_name organ_to_certification_reg_number
    organ_to_certification_head_name basis_for_certificate old_basis_for_certificate fio_expert fio_signatory
    product_national_standart production_analysis_for_act production_analysis_for_act_number
    production_analysis_for_act_date
"""


def _layout(kind: Kind, columns: dict[str, list[str]], headless: str = "") -> FileLayout:
    return FileLayout(
        title=f"FSA's open data of {kind}s{', in the legacy layout' * bool(headless)}",
        columns=columns,
        required=("source_id", "number", "status", "registered_on", "valid_until"),
        origin=Origin.OPEN_DATA,
        source="ru",
        kind=kind,
        headless=headless.split(),
    )


LAYOUTS = [
    _layout(Kind.DECLARATION, _MODERN | {"number": ["Номер ДС"]}),
    _layout(Kind.CERTIFICATE, _MODERN | {"number": ["Номер СС"]}),
    _layout(Kind.DECLARATION, _LEGACY | {"source_id": ["id_decl"]}, _DECLARATIONS),
    _layout(Kind.CERTIFICATE, _LEGACY | {"source_id": ["id_cert"]}, _CERTIFICATES),
]
