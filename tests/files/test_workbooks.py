import csv
import datetime
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest

from wflopt import InputError, read_fleet, read_rounds

FORMS = Path(__file__).with_name("forms")
HEADER = ["name", "rate", "upload_time", "max_batch"]
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def save(tmp_path):
    def save_rows(rows, formats=None, edit=None):
        """`edit` changes the sheet's XML, for what other programs write and openpyxl cannot."""
        book, path = openpyxl.Workbook(), tmp_path / "f.xlsx"
        for row in rows:
            book.active.append(row)
        for place, number_format in (formats or {}).items():
            book.active[place].number_format = number_format
        book.create_sheet("other").append(["not", "read"])
        book.save(path)
        if edit:
            with zipfile.ZipFile(path) as archive:
                parts = {name: archive.read(name) for name in archive.namelist()}
            assert edit[0] in parts[SHEET]
            parts[SHEET] = parts[SHEET].replace(*edit)
            with zipfile.ZipFile(path, "w") as archive:
                for name, content in parts.items():
                    archive.writestr(name, content)
        return path

    return save_rows


def outcome(path):
    try:
        fleet = read_fleet(path)
    except InputError as error:
        return str(error).removeprefix(f"{path}: ").removeprefix("first sheet 'Sheet': ")
    return fleet.name, {column: values.tolist() for column, values in fleet.columns().items()}


def as_typed(cell):
    try:
        return cell if cell in ("007", "nan") else float(cell)
    except ValueError:
        return cell or None


@pytest.mark.parametrize("store", [str, as_typed])
@pytest.mark.parametrize(
    "form",
    [path for path in sorted(FORMS.glob("*.csv")) if "semicolon" not in path.name],
    ids=lambda path: path.stem,
)
def test_a_sheet_gives_the_fleet_or_the_error_of_its_csv(save, form, store):
    rows = csv.reader(form.read_text(encoding="utf-8-sig").splitlines())
    assert outcome(save([list(map(store, row)) for row in rows])) == outcome(form)


def test_numbers_are_the_stored_ones_and_names_are_as_shown(save):
    rows = [
        ["Phones"],
        [],
        HEADER,
        [7, 1.234, 0.123456789012, 1.125],
        [],
        [12.0, "2,5", 1e-7, None, None, "a note"],
        [datetime.date(2024, 1, 31), 1500, 2],
    ]
    accounting = '_(* #,##0_);_(* \\(#,##0\\);_(* "-"??_);_(@_)'
    fleet = read_fleet(save(rows, {"A4": "000", "C4": "[Red]0.0", "B7": accounting}))
    assert fleet.name == ("007", "12", "2024-01-31")
    assert fleet.rate.tolist() == [1.234, 2.5, 1500]
    assert fleet.upload_time.tolist() == [0.123456789012, 1e-7, 2]
    assert fleet.max_batch.tolist() == [1.125, float("inf"), float("inf")]


@pytest.mark.parametrize(
    ("cell", "number_format", "cause"),
    [
        ("#DIV/0!", "General", "'#DIV/0!' is not a finite number"),
        ("=B3*2", "General", "the formula has no stored result"),
        (True, "General", "'TRUE'"),
        (0.5, "0%", "'50%'"),
        (240, '0 "ms"', "'240 ms'"),
        (45322, "yyyy-mm-dd", "'2024-01-31'"),
        (datetime.time(0, 0, 5), "h:mm:ss", "'00:00:05'"),
        ("1,234", "@", "'1,234' can be read in two ways"),
    ],
)
def test_a_cell_that_is_no_plain_number_is_not_taken_for_no_cap(save, cell, number_format, cause):
    path = save([HEADER, [], ["a", 1.5, 1, cell]], {"D3": number_format})
    with pytest.raises(InputError, match=f"row 3, column max_batch: {cause}"):
        read_fleet(path)


@pytest.mark.parametrize(
    ("stored", "cap"),
    [(b"><f>B2*2</f><v>6</v>", 6), (b' t="str"><f>""</f><v></v>', float("inf"))],
)
def test_a_formula_gives_its_stored_result(save, stored, cap):
    path = save([HEADER, ["a", 3, 1, 99]], edit=(b' t="n"><v>99</v>', stored))
    assert read_fleet(path).max_batch.tolist() == [cap]


def test_a_wrong_stated_size_loses_no_row(save):
    path = save([HEADER, ["a", 1, 1], ["b", 2, 1]], edit=(b'ref="A1:D3"', b'ref="A1:D2"'))
    assert read_fleet(path).name == ("a", "b")


def test_a_workbook_is_accepted_wherever_a_csv_file_is(save, command):
    path = save([["round", *HEADER], [2, "a", 5, 1], [1, "a", 1, 2], [1, "b", 1, 1]])
    assert [fleet.rate.tolist() for fleet in read_rounds(path)] == [[1, 1], [5]]
    out = command("solve f.xlsx --loss-weight 1 --time-weight 1 --round 1 --json")[1]
    assert json.loads(out)["objective"] == 3
    save([HEADER, ["a", 7, 1]])
    assert json.loads(command("generate --family f.xlsx -n 2")[1])["devices"]["rate"] == [7, 7]


def test_a_damaged_or_empty_workbook_says_so(save):
    path = save([HEADER, ["a", 1, 1]])
    path.write_bytes(path.read_bytes()[:-200])
    assert "damaged" in outcome(path)
    assert "damaged" in outcome(save([HEADER], edit=(b"</sheetData>", b"")))
    assert "empty" in outcome(save([]))


def test_other_spreadsheets_are_told_how_to_save(tmp_path):
    (tmp_path / "f.xls").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(500))
    with zipfile.ZipFile(tmp_path / "f.ods", "w") as archive:
        archive.writestr("content.xml", "")
    for ending in (".xls", ".ods"):
        with pytest.raises(InputError, match=f"such as {ending}.*Save it as .xlsx"):
            read_fleet(tmp_path / f"f{ending}")
