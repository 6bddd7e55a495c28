import csv
import datetime
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from wflopt import InputError, read_fleet, read_rounds

FORMS = Path(__file__).with_name("forms")
HEADER = ["name", "rate", "upload_time", "max_batch"]
DEVICES = [["a", 20, 1], ["b", 30, 2], ["c", 10, 0.5]]


def replace_xml(path, old, new):
    """For what other programs write and openpyxl cannot."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    edited = next(name for name, content in parts.items() if old in content)
    parts[edited] = parts[edited].replace(old, new)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


@pytest.fixture
def save(tmp_path):
    def save_rows(rows, formats=None, edit=None, change=None):
        """`change` is called with the sheet, and `edit` goes to `replace_xml`."""
        book, path = openpyxl.Workbook(), tmp_path / "f.xlsx"
        for row in rows:
            book.active.append(row)
        for place, number_format in (formats or {}).items():
            book.active[place].number_format = number_format
        if change:
            change(book.active)
        book.create_sheet("other").append(["not", "read"])
        book.save(path)
        if edit:
            replace_xml(path, *edit)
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
        (datetime.timedelta(seconds=5), "[ss].0", "'0:00:05'"),
        (20000, "0.0,", "it holds 20000, which its format 0.0, does not show"),
        (7, ";;;", "it holds 7"),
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


@pytest.mark.parametrize(
    ("settings", "calculated"),
    [
        ({"fullCalcOnLoad": True}, False),
        ({"fullCalcOnLoad": None, "calcMode": "manual", "calcOnSave": False}, False),
        ({"fullCalcOnLoad": None}, True),
    ],
)
def test_a_stored_zero_is_a_result_only_if_the_workbook_was_calculated(save, settings, calculated):
    def save_with(column):
        return save(
            [["rate", "upload_time", column], [3, 1, 99]],
            edit=(b' t="n"><v>99</v>', b"><f>B2-1</f><v>0</v>"),
            change=lambda sheet: vars(sheet.parent.calculation).update(settings),
        )

    assert list(read_fleet(save_with("energy")).extra) == (["energy"] if calculated else [])
    if calculated:
        assert read_fleet(save_with("heterogeneity")).heterogeneity.tolist() == [0]
    else:
        assert "has no stored result" in outcome(save_with("heterogeneity"))


@pytest.mark.parametrize(("second", "calculated"), [(b"0", False), (b"1", True)])
def test_zeros_that_libreoffice_only_passed_on_are_no_results(save, second, calculated):
    path = save([["rate", "upload_time", "heterogeneity"], [3, 1, 98], [3, 2, 99]])
    replace_xml(path, b' t="n"><v>98</v>', b"><f>B2-1</f><v>0</v>")
    replace_xml(path, b' t="n"><v>99</v>', b"><f>B3-1</f><v>%b</v>" % second)
    replace_xml(path, b' fullCalcOnLoad="1"', b"")
    replace_xml(path, b"<workbookPr", b'<fileVersion appName="Calc"/><workbookPr')
    assert ("has no stored result" not in outcome(path)) == calculated


def test_an_uncalculated_formula_may_fill_other_cells_or_be_a_header(save):
    array = b'><f t="array" ref="C2:D2">A2:B2</f><v>0</v>'
    rows = [["rate", "upload_time", "energy", "heterogeneity"], [3, 1, 99, 0]]
    assert "(cell D2)" in outcome(save(rows, edit=(b' t="n"><v>99</v>', array)))
    assert "C1: the formula" in outcome(save([["rate", "upload_time", "=Z9"], [3, 1, 5]]))


def merging(*areas):
    return lambda sheet: [sheet.merged_cells.add(area) for area in areas]


def test_a_merged_cell_holds_for_each_of_its_rows(save):
    rows = [["round", *HEADER], [1, "a", 1, 1, 15], [None, "b", 1, 1, 7], [2, "a", 1, 1]]
    rounds = read_rounds(save(rows, change=merging("A2:A3", "E2:E1048576")))
    assert [fleet.max_batch.tolist() for fleet in rounds] == [[15, 15], [15]]


def test_merging_only_for_the_looks_changes_nothing(save):
    rows = [
        ["Phones"],
        ["name", "measured", None, "max_batch"],
        [None, "rate", "upload_time"],
        ["a", 20, 1, 15],
        [],
        ["b", 30, 2],
    ]
    areas = ("A1:F1", "A2:A3", "B2:C2", "D2:E3", "A4:A5", "B4:B5", "C4:C5", "D4:E5")
    fleet = read_fleet(save(rows, change=merging(*areas)))
    assert (fleet.name, fleet.max_batch.tolist()) == (("a", "b"), [15, float("inf")])


def with_totals_row(sheet):
    sheet.append(["Yhteensä", 30, 2])  # The largest of each column.
    sheet.add_table(Table(displayName="fleet", ref="A1:D5", totalsRowCount=1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (merging("C3:D3"), r"row 3, column max_batch: it is merged .*\(cell D3\)"),
        (with_totals_row, "row 5, column rate: this is a table's totals row"),
        (lambda sheet: sheet.row_dimensions.group(3, hidden=True), "row 3 is hidden"),
        (lambda sheet: sheet.column_dimensions.group("C", "E", hidden=True), "hidden.*cell D1"),
        (lambda sheet: setattr(sheet["A3"], "font", Font(strike=True)), "struck .*cell A3"),
    ],
)
def test_what_may_not_be_meant_as_it_is_stored_is_refused(save, change, message):
    with pytest.raises(InputError, match=message):
        read_fleet(save([HEADER, *DEVICES], change=change))


def test_rows_that_any_filter_or_a_height_of_zero_hides_are_named(save):
    path = save([HEADER, *DEVICES], edit=(b'<row r="4"', b'<row r="4" ht="0"'))
    unknown_filter = b'<customFilters><customFilter operator="**none**" val=""/></customFilters>'
    filters = b'<autoFilter ref="A1:D4"><filterColumn colId="0">%b</filterColumn></autoFilter>'
    replace_xml(path, b"</sheetData>", b"</sheetData>" + filters % unknown_filter)
    assert outcome(path).startswith("row 4 is hidden")


def test_a_date_in_a_chinese_format_is_no_number(save):
    as_chinese = (b'<xf numFmtId="14"', b'<xf numFmtId="58"')
    path = save([HEADER, ["a", 1, 45413]], {"C2": "mm-dd-yy"}, edit=as_chinese)
    assert "row 2, column upload_time: it is a date" in outcome(path)


@pytest.mark.parametrize(
    ("formula", "is_device"),
    [
        *[(text, False) for text in ("MAX(B2:B4)", "SUBTOTAL(101,$B$2:$B$4)", "(B2+B3+B4)/3")],
        *[(text, True) for text in ("2*B4", "B4*B4", "SUM(other!$B$2:$B$4)", "SUM(C2:C4)")],
    ],
)
def test_a_formula_over_its_own_column_is_no_device(save, formula, is_device):
    stored = (b' t="n"><v>99</v>', f"><f>{formula}</f><v>99</v>".encode())
    result = outcome(save([HEADER, *DEVICES, ["d", 99, 7]], edit=stored))
    if is_device:
        assert result[1]["rate"] == [20, 30, 10, 99]
    else:
        assert result.startswith("row 5, column rate: the formula combines other rows")


def test_a_formula_over_a_tables_column_is_no_device_and_another_tables_total_is_no_matter(save):
    def with_tables(sheet):
        sheet.add_table(Table(displayName="fleet", ref="A1:D4"))
        sheet["F1"] = "notes"
        sheet.add_table(Table(displayName="aside", ref="F1:F3", totalsRowCount=1))

    path = save([HEADER, *DEVICES, ["d", 99, 7]], change=with_tables)
    assert read_fleet(path).name == ("a", "b", "c", "d")
    replace_xml(path, b' t="n"><v>99</v>', b"><f>MAX(fleet[rate])</f><v>30</v>")
    assert "combines other rows" in outcome(path)


@pytest.mark.parametrize("stored", [b"><f>1+1</f><v/>", b' t="str"><f>1+1</f>'])
def test_a_row_of_nothing_but_uncalculated_formulas_is_not_taken_for_empty(save, stored):
    path = save([HEADER[1:], [1, 1], [99, 99]], edit=(b' t="n"><v>99</v>', stored))
    assert "row 3, column rate: the formula has no stored result" in outcome(path)


def test_a_sum_that_was_copied_from_another_column_is_no_device(save):
    copied = (
        b'<c r="A4" t="n"><v>98</v></c><c r="B4" t="n"><v>99</v>',
        b'<c r="A4"><f t="shared" ref="A4:B4" si="0">SUM(A2:A3)</f><v>3</v></c>'
        b'<c r="B4"><f t="shared" si="0"/><v>7</v>',
    )
    rows = [["weight", "rate", "upload_time"], [1, 3, 1], [2, 4, 1], [98, 99, 1]]
    assert "(cell B4)" in outcome(save(rows, edit=copied))


def test_the_sheets_that_are_not_read_are_named(save, command):
    save([HEADER, *DEVICES])
    assert "ignored sheets: 'other'" in command("solve f.xlsx --deadline 5 --method greedy")[2]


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
