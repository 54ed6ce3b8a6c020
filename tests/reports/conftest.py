import pytest

from support.made_up_runs import HOSTILE, Maker, lake_corpus, pattern_corpus, table_corpus
from twinbench.reports.report import write_report


@pytest.fixture
def make(tmp_path):
    return Maker(tmp_path / "results", table_corpus())


@pytest.fixture
def make_patterns(tmp_path):
    return Maker(tmp_path / "results", pattern_corpus(), "questions")


@pytest.fixture
def make_lake(tmp_path):
    return Maker(tmp_path / "results", lake_corpus(), "lake")


@pytest.fixture(scope="session")
def hostile_runs(tmp_path_factory):
    """Every task, with awkward text in a dataset's name, a method's name, captions, cells and questions."""
    out = tmp_path_factory.mktemp("results")
    tables = Maker(out, table_corpus(text=HOSTILE), HOSTILE, source="See https://example.org/ports.")
    lake = Maker(out, lake_corpus(HOSTILE, kinds=("headers kept", "headers removed")), "lake", synthetic=True)
    patterns = Maker(out, pattern_corpus(HOSTILE), "questions")
    return [
        tables("tabsim", 4, ms=9),
        tables("tabsim", 4, seed=1, ms=9),
        tables("lr", 2, ms=100),
        tables("cosine", 1, ms=0.01, contended=True),
        tables(HOSTILE, 0, ms=10),
        patterns("sps", 1),
        patterns(HOSTILE, 0),
        lake("bm25", 2),
        lake(HOSTILE, 0),
    ]


@pytest.fixture(scope="session")
def report(hostile_runs):
    return write_report(hostile_runs, hostile_runs[0].path.parent / "report")


@pytest.fixture
def no_drawing(monkeypatch):
    """Drawing takes most of a report's time. This gives each figure its key for content, and lists them."""
    drawn = []

    def render(plot, formats):
        drawn.append(plot.name)
        return dict.fromkeys(formats, plot.key.encode())

    monkeypatch.setattr("twinbench.reports.figures.plot.Plot.render", render)
    return drawn
