"""Times `certpipe check` on a supplier's list, from the command's start to its end, and verifies every verdict and fit.

python benchmarks/list_check.py [--numbers 100000] [--stored 1000000]
"""

import argparse
import csv
import tempfile
from pathlib import Path

import xlsxwriter
from python_calamine import CalamineWorkbook
from rig import run_command, spread, wait_for_merges

from certpipe.clean.number import match_key
from certpipe.settings import Settings
from certpipe.store.engine.embedded import launcher
from certpipe.store.migrate import open_store

NUMBER = "ЕАЭС N RU Д-CN.РА{:02}.В.{:05}/24"
SPELLINGS = (NUMBER, "RU D-CN.PA{:02}.B.{:05}/24", " EAEU № RU Д-CN.РА{:02}.В.{:05}_24_scan.pdf")
GOODS = ["Бренд", "Модель", "Изготовитель", "Страна", "ТН ВЭД"]
FILL = """
INSERT INTO record_versions (source, kind, source_id, number, number_key, country, status, registered_on, valid_until,
    applicant_name, product, url, last_seen, manufacturer_name, manufacturer_country, hs_codes, products)
SELECT 'ru', 'declaration', toString(n), format('ЕАЭС N RU Д-CN.РА{0}.В.{1}/24', block, serial),
    format('ЕАЭС:RUDCNPA{0}B{1}24', block, serial), 'RU', if(n % 7 = 0, 'terminated', 'active'),
    toDate32('2024-01-01') + n % 365, '2099-01-01', concat('ООО «Фирма ', toString(n % 50000), '»'),
    repeat('товар ', 40), concat('https://pub.fsa.gov.ru/rds/declaration/view/', toString(n), '/common'), now(),
    concat('NINGBO ', upper(firm), ' ELECTRIC CO., LTD.'), 'CN', [toString(8516000000 + n % 3000)],
    [('', firm, concat('AB-', toString(n), ', AB-', toString(n), 'X'), '', [], [])]
FROM (
    SELECT number AS n, leftPad(toString(intDiv(n, 100000)), 2, '0') AS block,
        leftPad(toString(n % 100000), 5, '0') AS serial,
        translate(toString(100000 + n % 50000 * 17), '0123456789', 'kamorelinu') AS firm
    FROM numbers($STORED)
) SETTINGS min_insert_block_size_rows = 200000"""


def goods_of(n: int) -> list[str]:
    """Each is spelt otherwise than in the store."""
    firm = str(100_000 + n % 50_000 * 17).translate(str.maketrans("0123456789", "kamorelinu")).title()
    return [firm, f"AB {n}", f"Ningbo {firm} Electric", "Китай", str(8516000000 + n % 3000)]


def write_lists(folder: Path, count: int, stored: int, *, goods: bool) -> list[tuple[str, str | None]]:
    """The numbers are spread over the whole store, and a tenth lie beyond it. Returns the right verdicts and fits.

    A tenth of the goods are another document's.
    """
    serials = [index * stored * 10 // (count * 9) for index in range(count)]
    rows, expected = [["№", "Товар", "Номер декларации", *GOODS * goods]], []
    for index, n in enumerate(serials):
        is_own = index % 10 > 0
        about = goods_of(n if is_own else n + 1) if goods else []
        rows.append([f"A-{n}", f"Товар {n}", SPELLINGS[index % 3].format(*divmod(n, 100_000)), *about])
        fit = ("matches" if is_own else "differs") if goods else None
        expected.append(("not in our copy", None) if n >= stored else ("valid" if n % 7 else "terminated", fit))
    with (folder / "list.csv").open("w", encoding="cp1251", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    with xlsxwriter.Workbook(folder / "list.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    return expected


def rows_of(path: Path) -> list:
    """The result can be larger than a list may be."""
    if path.suffix == ".xlsx":
        return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=";"))


def measure(settings: Settings, folder: Path, what: str, expected: list[tuple[str, str | None]]) -> None:
    for ending in ("csv", "xlsx"):
        listed, out, runs = folder / f"list.{ending}", folder / f"out.{ending}", []
        for _ in range(5):
            out.unlink(missing_ok=True)
            runs.append(run_command(settings, "check", listed, "--out", out))
            assert [(row[-15], row[-2] or None) for row in rows_of(out)[1:]] == expected
        seconds, peaks = zip(*runs, strict=True)
        print(f"{ending}: {len(expected):,} {what} in {spread(seconds, '.1f')} s, within {max(peaks):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--numbers", type=int, default=100_000)
    parser.add_argument("--stored", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, settings = Path(name), Settings.of({"CERTPIPE_HOME": name})
        try:
            database = open_store(settings)
            database.execute(FILL.replace("$STORED", str(options.stored)))
            wait_for_merges(database)
            assert database.value("SELECT number_key FROM records WHERE source_id = '1'") == match_key(
                NUMBER.format(0, 1)
            )
            for count, goods in ((options.numbers, False), (options.numbers, True), (50, False)):
                expected = write_lists(folder, count, options.stored, goods=goods)
                measure(settings, folder, "rows with goods" if goods else "numbers", expected)
        finally:
            launcher.stop(settings)


if __name__ == "__main__":
    main()
