"""Files as other programs save them."""

import io

import openpyxl


def workbook(*sheets, about=True):
    """By default these sheets' rows follow a sheet that holds no data."""
    book, content = openpyxl.Workbook(), io.BytesIO()
    if about:
        book.active.append(["About these data"])
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()
