"""A study's commands give what is pinned in tests/data/golden/study. They load no model here."""

import json

from tests.support.fakes import DATA
from tests.support.golden import assert_pinned
from tests.support.study import saved, triplets


def test_a_study_gives_what_is_pinned(cli, tmp_path, request):
    results = saved(triplets(), tmp_path / "pairs.json")
    chosen, folder, stored = tmp_path / "set.json", tmp_path / "lists", DATA / "format-5"
    loose = ("--judge", "none", "--length-tolerance", 9, "--frequency-tolerance", 9)
    commands = {
        "select": ("select", results, "--items", 6, "--controls", 1, *loose, "--output", chosen),
        "power": ("power", chosen, "--people", "6,12", "--simulations", 20),
        "analyze": ("analyze", *sorted(stored.glob("responses/*")), "--set", stored / "set.json"),
    }
    for name, words in commands.items():
        table, document = cli(*words), cli(*words, "--json")
        assert table.status == document.status == 0, table.err
        found = json.loads(document.out)
        for source in found.get("pool", {}).get("sources", ()):
            del source["hash"]  # of a file that has the version
        found.get("provenance", {}).pop("libraries", None)
        assert_pinned(request, f"study/{name}", {"document": found, "table": table.out.split("\n")})
    assert cli("export", chosen, "--to", folder).status == 0
    lists = {
        str(file.relative_to(folder)): file.read_text().splitlines()
        for file in sorted(folder.glob("*/*.?sv"))
    }
    assert lists
    assert_pinned(request, "study/export", lists)
