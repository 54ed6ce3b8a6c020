import pytest
from pydantic import model_validator

from twinbench.core.contracts import Config
from twinbench.core.errors import UserError
from twinbench.core.options import build_config, option_text


class Options(Config):
    layers: tuple[int, ...] = (8,)
    limit: int | None = 5
    word: str = ""
    prefix: str | None = "query"

    @model_validator(mode="after")
    def _require_limit_for_words(self):
        if self.word and self.limit == 0:
            raise ValueError("A word needs a limit.")
        return self


@pytest.mark.parametrize(
    "values",
    [
        {"layers": (64, 32)},
        {"layers": (1,)},
        {"layers": ()},
        {"limit": None},
        {"word": "none, or a"},
        {"word": "none"},
        {"prefix": None},
    ],
)
def test_the_text_of_an_option_sets_it_again(values):
    assert build_config(Options, {key: option_text(each) for key, each in values.items()}) == Options(
        **values
    )


def test_a_value_that_no_reading_fits_is_named_as_it_was_typed():
    with pytest.raises(UserError, match="limit=1,2"):
        build_config(Options, {"limit": "1,2"})


def test_a_good_list_is_not_blamed_for_another_option():
    with pytest.raises(UserError, match="Bad option limit=many: "):
        build_config(Options, {"layers": "64,32", "limit": "many"})


def test_options_that_are_only_wrong_together_get_their_own_message():
    with pytest.raises(UserError, match=r"^Bad options: .*A word needs a limit\.$"):
        build_config(Options, {"layers": "64,32", "word": "a", "limit": "0"})
