"""Words, by the rule of Keras's tokenizer, which both papers use."""

_SEPARATORS = str.maketrans(dict.fromkeys('!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~', " "))


def tokenize(text: str) -> list[str]:
    """Lower case, split at white space and at ASCII punctuation other than the apostrophe."""
    return text.lower().translate(_SEPARATORS).split()
