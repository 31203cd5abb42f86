"""The manual builds, stays short, and agrees with the code."""

import html
import re
import shlex
import subprocess
import sys

import pytest

from contrasent import api, study
from contrasent.cli.commands import command_named
from contrasent.cli.main import NAMES
from contrasent.launcher.servers import SERVERS
from contrasent.tasks import KINDS
from contrasent.tasks.task import task_of
from tests.support.servers import ROOT

PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
OTHER_PROGRAMS_FLAGS = {"--no-deps", "--real-tutorial", "--slow"}


def commands_in(page):
    """The words after `contrasent`, in blocks and in prose."""
    text = page.replace("\\\n", "")
    lines = re.findall(r"^(?:exec srun )?contrasent (.*)", "".join(blocks(text)), re.MULTILINE)
    lines += re.findall(r"`contrasent (?!COMMAND|--help)([^`]*)`", text)
    return [shlex.split(line, comments=True) for line in lines]


def blocks(text):
    return re.findall(r"```sh\n(.*?)```", text, re.DOTALL)


def flags_of(name):
    params = command_named(name).params
    return {word for one in params for word in one.opts + one.secondary_opts if word[0] == "-"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Built strictly, so a broken link or anchor fails every test that reads it."""
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder


def sections_of(page):
    """From each heading's anchor to the text under it."""
    _, *parts = re.split(r'<h2 id="([^"]+)">', page.read_text("utf-8"))
    return dict(zip(parts[::2], map(html.unescape, parts[1::2]), strict=True))


def test_the_site_loads_nothing_from_another_host(site):
    pages = "".join(page.read_text("utf-8") for page in site.rglob("*.html"))
    assert "<script" in pages
    assert not re.findall(r'<(?:script|link|img)\b[^>]*"(?:https?:)?//[^>]*', pages)


def test_the_reference_has_every_command_with_its_flags(site):
    sections = sections_of(site / "reference/commands.html")
    assert list(sections) == NAMES
    for name, text in sections.items():
        flags = {flag.flag for flag in command_named(name).flags.values()}
        assert flags <= set(re.findall(r"<td><code>(--[\w-]+)", text)), name


def test_the_reference_has_every_call(site):
    sections = sections_of(site / "reference/python.html")
    for name in (name.replace("-", "_") for name in NAMES if name not in SERVERS):
        assert "<table>" in sections[("study" if name in study.__all__ else "lab") + name]


def test_the_reference_has_every_kind_with_its_fields_and_columns(site):
    sections = sections_of(site / "reference/jobs.html")
    assert tuple(sections) == KINDS
    for kind, text in sections.items():
        task = task_of(kind)
        names = {*task.spec.model_fields, *task.result.model_fields, *task.columns} - {"kind"}
        assert names <= set(re.findall(r"<code>(\w+)</code>", text)), kind


def test_the_written_manual_stays_short():
    assert sum(len(page.split()) for page in PAGES.values()) <= 18_000


def test_every_command_is_shown_and_parses():
    shown = [words for page in PAGES.values() for words in commands_in(page)]
    for name, *words in shown:
        command_named(name).make_context(name, words)
    assert {name for name, *_ in shown} == set(NAMES)


def test_every_flag_in_the_prose_exists():
    known = {"--help", *OTHER_PROGRAMS_FLAGS}.union(*map(flags_of, NAMES))
    for name, page in PAGES.items():
        spans = re.findall(r"`([^`]+)`", re.sub(r"```.*?```", "", page, flags=re.DOTALL))
        assert set(re.findall(r"(?<!\S)--[a-z][\w-]*", " ".join(spans))) <= known, name


def test_every_make_target_that_is_named_exists():
    named = re.findall(r"(?:^|`)make (\w+)(?: +[#&]|`)", "".join(PAGES.values()), re.MULTILINE)
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert {"demo", "test"} <= set(named) <= set(targets)


def test_the_overview_lists_all_that_the_library_and_the_launcher_can_do(cli):
    lab = api.local()
    calls = [name for name in dir(lab) if hasattr(getattr(lab, name), "options")]
    expected = [name.replace("_", "-") for name in (*calls, *study.__all__, *SERVERS)]
    listed = re.findall(r"^  ([a-z][a-z-]+)  +\S", cli().out, re.MULTILINE)
    assert sorted(listed) == sorted(expected)


@pytest.mark.parametrize("command", NAMES)
def test_help_all_adds_every_other_flag(cli, command):
    main, everything = (
        set(re.findall(r"^  (--[\w-]+)", cli(command, flag).out, re.MULTILINE))
        for flag in ("--help", "--help-all")
    )
    assert set() < main <= everything == {one.flag for one in command_named(command).flags.values()}


@pytest.mark.parametrize("page", ["README.md", "CHANGELOG.md"])
def test_links_outside_the_site_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", (ROOT / page).read_text("utf-8")):
        target = ROOT / (file or page)
        assert target.exists(), file
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else [""]
        slugs = [re.sub(r"[^\w -]", "", one).replace(" ", "-").lower() for one in headings]
        assert anchor in slugs, f"{file}#{anchor}"
