"""One worksheet of an Excel workbook, as rows."""

import math
import warnings
from functools import cache

from bayestwostep.data.spelling import find, spelt
from bayestwostep.errors import DataError, option, require, some
from bayestwostep.io.header import Rows, find_header
from bayestwostep.io.lines import batched

_ROWS_SEARCHED_FOR_LABEL = 10  # past any title


def worksheet_rows(path: str, worksheet: str | None, label: str | None) -> Rows:
    """Unless one is named: the first worksheet with a column `label`, or else the largest."""
    warnings.filterwarnings("ignore", ".*load_merged_cells", DeprecationWarning)
    calamine = require("python_calamine", "excel")
    try:
        with open(path, "rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        sheet_of = cache(book.get_sheet_by_name)

        def preference(title: str) -> float:
            sheet = sheet_of(title)
            top = (
                spelt(cell)
                for row in sheet.to_python(nrows=_ROWS_SEARCHED_FOR_LABEL)
                for cell in row
            )
            return math.inf if label and find(label, top) else sheet.height * sheet.width

        titles = [
            sheet.name
            for sheet in book.sheets_metadata
            if worksheet or sheet.visible == calamine.SheetVisibleEnum.Visible
        ]
        title = find(worksheet, titles) if worksheet else max(titles, key=preference, default=None)
        if title is None:
            raise DataError(f"there is no worksheet {worksheet!r}; it has {some(titles, 20)}.")
        values = sheet_of(title).to_python(skip_empty_area=False)
    except calamine.CalamineError as error:
        raise DataError(f"damaged, or not an Excel workbook ({error}).") from None
    rows = find_header(batched((n, list(map(spelt, row))) for n, row in enumerate(values, 1)))
    if worksheet is None and len(titles) > 1:
        chooser = option("worksheet" if label is None else "samples_worksheet")
        rows.notes.append(f"Read worksheet {title!r} of {some(titles)}; {chooser} chooses.")
    return rows
