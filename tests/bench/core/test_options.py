import pytest

from twinbench.core.contracts import Config
from twinbench.core.errors import UserError
from twinbench.core.options import build_config, option_text


class Options(Config):
    layers: tuple[int, ...] = (8,)
    limit: int | None = 5
    word: str = ""


@pytest.mark.parametrize(
    "values",
    [{"layers": (64, 32)}, {"layers": (1,)}, {"layers": ()}, {"limit": None}, {"word": "none, or a"}],
)
def test_the_text_of_an_option_sets_it_again(values):
    assert build_config(Options, {key: option_text(each) for key, each in values.items()}) == Options(
        **values
    )


def test_a_value_that_no_reading_fits_is_named_as_it_was_typed():
    with pytest.raises(UserError, match="limit=1,2"):
        build_config(Options, {"limit": "1,2"})
