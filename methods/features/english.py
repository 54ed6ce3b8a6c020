"""English stop words and stems, for matching a text with a table. Other languages pass through."""

from collections.abc import Sequence

_STOP_WORDS = """
    a an the this that these those some any each every all both either neither another other such same own
    i me my we our you your he him his she her it its they them their there here
    what which who whom whose when where why how whether
    am is are was were be been being do does did done doing have has had having
    can could will would shall should might must
    of in on at to for from by with without about above below under over between among through during before
    after into onto out up down off as per via within across against along around since until upon
    and or but nor not no so than then if while because also only just very too ever
    many much more most less least few several s t
"""
# Words that hold a question together and say nothing of its subject. Tables seldom have them, so their idf is
# high, and they would decide a ranking.
STOP_WORDS = frozenset(_STOP_WORDS.split())


def without_stop_words(words: Sequence[str]) -> list[str]:
    """Remove the stop words from lower-case words. If none would be left, as of "the who", keep them all."""
    return [word for word in words if word not in STOP_WORDS] or list(words)


def stems(words: Sequence[str]) -> list[str]:
    """Each word's stem, by Snowball's English stemmer."""
    from Stemmer import Stemmer

    # A stemmer can't be shared between threads. Without its cache, making one costs next to nothing.
    found: list[str] = Stemmer("english", 0).stemWords(words)
    return found
