"""The manual's examples run and print what it shows, its links work, and it covers everything."""

import inspect
import re
import shlex
import shutil
import sys
import types
from pathlib import Path

import pytest

import elise
from elise.cli.main import main
from elise.core import limits
from elise.scenario.meanings import keys_of
from elise.scenario.settings import Settings
from tools import reference

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.M | re.S)


def runnable(page):
    blocks = BLOCK.findall(page.read_text())
    return [block for block in blocks if block[1] or block[0] in ("python", "sh", "sql", "text")]


def split_commands(text):
    lines = text.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def run_commands(text):
    for words in split_commands(text):
        assert words[0] == "elise", words
        with pytest.raises(SystemExit) as stopped:
            main(words[1:])
        assert stopped.value.code == 0, shlex.join(words)


def commands_in(page, language):
    """The words after `elise` of each command in a page's blocks of that language."""
    blocks = BLOCK.findall((ROOT / page).read_text())
    text = "".join(text for kind, _, text in blocks if kind == language)
    return [words[1:] for words in split_commands(text) if words[0] == "elise"]


def options_of(words):
    """The pairs of a flag and its value, after a command's name and its one argument."""
    return set(zip(words[2::2], words[3::2], strict=True))


def commands_of_the_demo():
    makefile = (ROOT / "Makefile").read_text()
    log = re.search(r"^DEMO_LOG := (.*)", makefile, re.M)[1]
    lines = re.findall(r"^\tcd demo && \S+/elise (.*)", makefile, re.M)
    return [shlex.split(line.replace("$(DEMO_LOG)", log)) for line in lines]


def check_output(shown, printed):
    """What a page shows must have been printed, in that order. Three dots stand for any text."""
    rest = " ".join(printed.split())
    for piece in shown.split("..."):
        piece = " ".join(piece.split())
        assert piece in rest, f"The page shows:\n{shown}\nThe examples printed:\n{printed}"
        rest = rest[rest.index(piece) + len(piece) :]


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.stem)
def test_examples_run(page, request, monkeypatch, capsys):
    for name in re.findall(r"<!-- data: (\S+) -->", page.read_text()):
        shutil.copy(request.getfixturevalue("shared") / "data" / name, ".")
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)

    printed = ""
    for language, title, text in runnable(page):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(text)
        elif language == "python":
            exec(compile(text, page.name, "exec"), vars(module))
        elif language == "sh":
            run_commands(text)
        elif language == "sql":
            assert len(elise.open().sql(text)) > 0, text
            run_commands(shlex.join(["elise", "sql", "elise.db", " ".join(text.split())]))
        else:
            printed += "".join(capsys.readouterr())
            check_output(text, printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text())):
        file, _, anchor = target.partition("#")
        linked = page.parent / file if file else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_links_every_page():
    readme = (ROOT / "README.md").read_text()

    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_the_readme_opens_with_commands_that_the_fraud_study_runs_with_more_options():
    readme, study = commands_in("README.md", "console"), commands_in("docs/fraud-study.md", "sh")

    assert [words[0] for words in readme] == ["make-log", "evaluate", "monitor", "advise"]
    for shown, played in zip(readme, study, strict=True):
        assert shown[:2] == played[:2]
        assert options_of(shown) <= options_of(played)


def test_the_demo_starts_with_the_commands_of_the_readme():
    readme = commands_in("README.md", "console")

    assert commands_of_the_demo()[: len(readme)] == readme


def test_the_commands_of_the_demo_parse():
    commands = dict(reference.commands())

    for name, *arguments in commands_of_the_demo():
        commands[name].make_context(name, arguments)


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_reference_is_what_the_code_says(page):
    assert (ROOT / "docs" / page).read_text() == reference.PAGES[page](), "Run `make reference`."


def test_every_command_and_option_has_help_and_docs():
    page = reference.commands_page()

    for name, command in reference.commands():
        assert command.help, name
        for option in command.params:
            assert option.help, (name, option.name)
            assert not option.opts[0].startswith("--") or f"`{option.opts[0]}" in page, option.opts


def test_every_setting_has_a_meaning_in_its_help_and_in_the_reference():
    page = (ROOT / "docs/settings.md").read_text()
    public = [getattr(elise, name) for name in elise.__all__]

    for table in [x for x in public if isinstance(x, type) and issubclass(x, Settings)]:
        shown = " ".join(inspect.getdoc(table).split())
        for key in keys_of(table):
            assert key.paragraphs[0], (table, key.name)
            assert " ".join(key.paragraphs) in shown
            assert re.search(rf"`\[*{key.name}[]`=]", page), key.name


def test_public_names_have_an_example_in_their_help():
    lacking = {name for name in elise.__all__ if ">>>" not in getattr(elise, name).__doc__}

    assert not lacking


def test_every_public_name_and_limit_is_listed():
    numbers = [f"{value:,}" for name, value in vars(limits).items() if name.isupper()]

    def lacking(page, words):
        text = (ROOT / "docs" / page).read_text()
        return sorted(word for word in words if not re.search(rf"\b{word}\b", text))

    assert lacking("python.md", elise.__all__) == []
    assert lacking("limits.md", numbers) == []
