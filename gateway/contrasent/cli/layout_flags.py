"""The flags that settle how a file is read, where its form leaves a doubt."""

from dataclasses import replace
from typing import Annotated

import typer

from contrasent.cli.flags import Flags, refuse_unused
from contrasent.io.text import Decimal, Layout, Separator


def _list_layout(
    column: Annotated[
        str | None,
        typer.Option(
            "--column",
            "--sentence-column",
            metavar="NAME",
            help="The file's column of sentences, by name or by number from 1.",
        ),
    ] = None,
    sheet: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The workbook's sheet, by name or by number from 1."),
    ] = None,
    header: Annotated[
        bool | None, typer.Option(help="Whether the file has a header.", show_default=False)
    ] = None,
    separator: Annotated[
        Separator | None, typer.Option(help="What divides the file's columns.")
    ] = None,
    as_typed: Annotated[
        bool,
        typer.Option("--as-typed", help='Keep curly quotes, and spaces as in "do n\'t go ."'),
    ] = False,
) -> Layout:
    return Layout(column=column, sheet=sheet, header=header, separator=separator, as_typed=as_typed)


ListLayout = Annotated[Layout, Flags(_list_layout)]


def _table_layout(
    layout: ListLayout,
    decimal: Annotated[
        Decimal | None, typer.Option(help="The table's decimal mark, if 1,234 leaves a doubt.")
    ] = None,
) -> Layout:
    return replace(layout, decimal=decimal)


TableLayout = Annotated[Layout, Flags(_table_layout)]


def refuse_layout(reason: str, layout: Layout) -> None:
    refuse_unused(
        reason,
        column=layout.column,
        sheet=layout.sheet,
        header=layout.header is True,
        no_header=layout.header is False,
        separator=layout.separator,
        as_typed=layout.as_typed,
    )
