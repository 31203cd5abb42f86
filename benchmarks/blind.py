"""A blind reading. The reader gets SHEET alone: numbered sentences, shuffled, with no origins.

Each SOURCE is a folder of results, or a text file with a sentence a line. Without LABELS, this
writes the sheet. With them, as lines of a number and 1 for fit or 0, it gives each source's rate,
in which a seed that came back unchanged counts as a miss.
"""

import argparse
import random
from pathlib import Path

from contrasent.api.stored import read_results
from contrasent.io.lists import read_sentences
from contrasent.tasks.synthesize import SynthesisResult
from support import print_table


def sentences_of(source: Path) -> list[str | None]:
    """None stands for an unchanged seed."""
    if source.is_file():
        return list(read_sentences(source).texts)
    jobs = map(read_results, sorted(source.glob("*.json")))
    return [None if r.unchanged else r.sentence for j in jobs for r in j.of_kind(SynthesisResult)]


def main(sheet: Path, sources: list[Path], labels: Path | None) -> None:
    found = {source.stem: sentences_of(source) for source in sources}
    texts = sorted({text for own in found.values() for text in own if text})
    random.Random(0).shuffle(texts)
    if labels is None:
        lines = (f"{number}\t{text}\n" for number, text in enumerate(texts, 1))
        sheet.write_text("".join(lines), encoding="utf-8")
        return
    given = dict(map(str.split, labels.read_text(encoding="utf-8").splitlines()))
    fit = {text for number, text in enumerate(texts, 1) if given[str(number)] == "1"}
    rows = [[name, f"{sum(t in fit for t in own)} of {len(own)}"] for name, own in found.items()]
    print_table(["source", "fit"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheet", type=Path, metavar="SHEET")
    parser.add_argument("sources", type=Path, metavar="SOURCE", nargs="+")
    parser.add_argument("--labels", type=Path, metavar="LABELS")
    main(**vars(parser.parse_args()))
