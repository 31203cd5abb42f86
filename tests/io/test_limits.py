"""Files that would take minutes or gigabytes, and large ones that must stay readable."""

import io
import json
import tracemalloc
import zipfile
from contextlib import contextmanager

import pytest

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_SENTENCES, MAX_VOCABULARY_SIZE
from contrasent.io.lists import read_corpus, read_sentences, read_words
from contrasent.io.trials import Columns, read_trials
from tests.support.files import read, workbook


@contextmanager
def memory_under(megabytes):
    read("a.txt", "What is imported does not count.")
    tracemalloc.start()
    try:
        yield
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < megabytes * 2**20


def with_rows(rows):
    """A workbook of one sentence, and then this XML."""
    book, saved = workbook([["sentence"], ["He left."]]), io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(book)) as source,
        zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in source.namelist():
            more = rows if "sheet2" in name else ""
            target.writestr(
                name, source.read(name).decode().replace("</sheetData>", f"{more}</sheetData>")
            )
    return saved.getvalue()


def row(number, more=""):
    cell = f'<c r="A{number}" t="inlineStr"><is><t>She came.</t></is></c>'
    return f'<row r="{number}">{cell}{more}</row>'


def test_a_workbook_costs_only_the_cells_that_it_has():
    styled = with_rows("".join(row(n, f'<c r="XFD{n}" s="0"/>') for n in range(3, 503)))
    far = with_rows(row(100_000_000))
    with memory_under(10):
        assert len(read("a", styled).texts) == 501
        assert read("a", far).origins == ["row 2 of a", "row 100000000 of a"]


def lines(count, form="The dog saw cat {}.\n"):
    return "".join(map(form.format, range(count)))


HEAVY = {
    "lines.txt": (lambda: lines(10**6, "A {}.\n"), "over 10,000 rows; .* give it in parts"),
    "rows.csv": (lambda: lines(300_000, "{},A b.\n"), "over 10,000 rows"),
    "one more.txt": (lambda: lines(MAX_SENTENCES + 1), "over 10,000 rows"),
    "long.txt": (lambda: "He left.\n" + "a b, " * 10**6, "row 2 of .* characters; split it"),
    "wide.csv": (lambda: "text" + ",n" * 5000 + "\nGo." * 9000, "over 1,000 columns"),
    "values.json": (lambda: json.dumps([[]] * 10**6), "too large to read as JSON"),
    "keys.jsonl": (lambda: lines(9000, '{{"text": "Go.", "{}": 1}}\n'), "over 1,000 columns"),
    "bomb.xlsx": (lambda: with_rows(f"<row>{'<c/>' * 10**6}</row>"), "unpacks to 4 MiB"),
    "wide.xlsx": (
        lambda: with_rows("".join(row(n, f'<c r="XFD{n}"><v>1</v></c>') for n in range(3, 999))),
        "over 1,000 columns",
    ),
}


@pytest.mark.parametrize("name", HEAVY)
def test_too_much_is_refused_before_it_is_read(name):
    make, cause = HEAVY[name]
    content = make()
    with memory_under(35), pytest.raises(InputError, match=cause):
        read(name, content)


@pytest.mark.parametrize("reader", [read_sentences, read_corpus])
def test_a_vast_file_is_not_read_whole(tmp_path, reader):
    with (path := tmp_path / "vast.txt").open("wb") as file:
        file.truncate(2**28)
    with memory_under(40), pytest.raises(InputError, match="over 32 MiB; the limit is 10,000"):
        reader(path)


def test_what_is_within_the_limits_is_read_whole(tmp_path):
    table = "id,text\n" + lines(MAX_SENTENCES, "{},Go on.\n") + ",\n" * 10**6
    assert len(read("a.csv", table).texts) == MAX_SENTENCES
    words = "word\n" + lines(MAX_VOCABULARY_SIZE, "w{}\n")
    assert len(read("a.csv", words, read_words).texts) == MAX_VOCABULARY_SIZE
    path = tmp_path / "trials.csv"
    path.write_text("subject,prefix,answer\n" + lines(150_000, "{},It is,so\n"))
    assert len(read_trials(path, Columns())[0]) == 150_000
