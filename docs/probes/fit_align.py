"""Make the weights of `align` and `align-plus`, or measure their design on the development corpora.

python docs/probes/fit_align.py guesser          # first: both matchers use it
python docs/probes/fit_align.py fit [--plus]
python docs/probes/fit_align.py validate [--plus]
python docs/probes/fit_align.py ablate

The boards are opened only to leave out the unlabelled tables that overlap them.
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np

from twinbench.core.contracts import Context
from twinbench.core.registry import find_dataset
from twinbench.datasets.unlabelled import unlabelled_tables
from twinbench.methods.columns.align.method import GUESSER_FILE, Align
from twinbench.methods.columns.align.name_guesser import NameGuesser
from twinbench.methods.columns.align.plus import AlignPlus, AlignPlusConfig
from twinbench.methods.columns.align.reading import load_lexicon, read_profile, with_embeddings
from twinbench.methods.columns.align.training.fitting import FitSettings, examples_of, fit_scorer
from twinbench.methods.columns.align.training.synthetic import disguised_corpus, with_parts_withheld
from twinbench.methods.columns.align.training.validation import corpus_left_out, metrics, out_of_fold
from twinbench.methods.encoders.loading import load_encoder
from twinbench.methods.features.columns.profiles import TableProfile

BOARDS = ("gdc", "t2d-sm", "sotab-sm", "alaska")
DEVELOPMENT = ("t2d-sm-dev", "sotab-sm-dev", "alaska-dev")
WITH_HEADERS = ("t2d-sm-dev", "alaska-dev")
# The encoder is slow, so `align-plus` learns from fewer.
DISGUISED_PAIRS = {Align: 1500, AlignPlus: 400}
# What each ablation leaves out: the similarities whose names start so.
ABLATIONS = {
    "names": ("same_", "name_", "column_vector"),
    "names compared word by word": ("name_spelling", "name_meaning"),
    "shared cells and words": ("cells", "words", "grams", "codes"),
    "shapes, kinds and numbers": (
        *("shapes", "outlines", "characters", "lengths", "variety", "repetition"),
        *("magnitudes", "kinds", "number_range"),
    ),
    "guessed names": ("guessed_name", "name_as_guessed"),
}


def load(name):
    return find_dataset(name).adapter.load()


def unlabelled():
    return unlabelled_tables(table for name in BOARDS for table in load(name).tables.values())


def write_guesser():
    lexicon = load_lexicon()
    one_of_each_schema = {table.header: table for table in unlabelled()}.values()
    NameGuesser.fit(TableProfile.of(table, lexicon) for table in one_of_each_schema).write(GUESSER_FILE)


def reader(method):
    """What `method.profile` does, without the scorer that is yet to be fitted."""
    read = partial(read_profile, lexicon=load_lexicon(), guesser=NameGuesser.read(GUESSER_FILE))
    if method is Align:
        return read
    encoder = load_encoder(AlignPlusConfig().encoder)
    return lambda table: with_embeddings(read(table), table, encoder, Context())


def sources(method):
    """The development corpora as they are, and all that is trained on."""
    read = reader(method)
    tested = {name: examples_of(load(name), read) for name in DEVELOPMENT}
    trained = dict(tested)
    for name in WITH_HEADERS:
        trained[name] = tested[name] + examples_of(with_parts_withheld(load(name)), read)
    disguised = disguised_corpus(unlabelled(), DISGUISED_PAIRS[method], load_lexicon())
    trained["disguised"] = examples_of(disguised, read)
    return tested, trained


def fitter(tested, left_out=()):
    names = [name for name in tested[DEVELOPMENT[0]][0].similarities if not name.startswith(left_out)]
    return partial(fit_scorer, similarities=names, settings=FitSettings())


def print_rows(title, scored, threshold, names=("recall_at_truth",)):
    found = [metrics(scored[corpus], threshold) for corpus in DEVELOPMENT]
    for name in names:
        print(
            f"| {title}: {name} |", " | ".join(f"{100 * each[name]:.1f}" for each in found), "|", flush=True
        )


def validate(method):
    tested, trained = sources(method)
    for title, protocol in (("out of fold", out_of_fold), ("corpus left out", corpus_left_out)):
        scored = protocol(tested, trained, fitter(tested))
        print_rows(title, scored, method.threshold, ("recall_at_truth", "precision", "recall"))


def ablate():
    tested, trained = sources(Align)
    for title, left_out in ABLATIONS.items():
        print_rows(
            f"without {title}", out_of_fold(tested, trained, fitter(tested, left_out)), Align.threshold
        )

    def evidence_alone(examples):
        scorer = fitter(tested)(examples)
        # The verdict's inputs are the traits, and then the evidence: pass that on as it is.
        linear = np.zeros_like(scorer.verdict.linear)
        linear[len(examples[0][0].traits)] = 1
        verdict = replace(scorer.verdict, linear=linear, output=np.zeros_like(scorer.verdict.output))
        return replace(scorer, verdict=verdict)

    print_rows("without context", out_of_fold(tested, trained, evidence_alone), Align.threshold)
    del trained["disguised"]
    print_rows("without disguised tables", out_of_fold(tested, trained, fitter(tested)), Align.threshold)
    print_rows("the same, corpus left out", corpus_left_out(tested, trained, fitter(tested)), Align.threshold)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["guesser", "fit", "validate", "ablate"])
    parser.add_argument("--plus", action="store_true", help="For align-plus")
    arguments = parser.parse_args()
    method = AlignPlus if arguments.plus else Align
    if arguments.step == "guesser":
        write_guesser()
    elif arguments.step == "fit":
        tested, trained = sources(method)
        fitter(tested)(list(trained.values())).write(method.scorer_file)
    elif arguments.step == "validate":
        validate(method)
    else:
        ablate()


if __name__ == "__main__":
    main()
