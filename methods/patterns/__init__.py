"""The built-in methods of the pattern task."""

from twinbench.core.entry import entries_of

ENTRIES = entries_of(
    __name__,
    {
        "sps-plus": ("sps_plus:SpsPlus", "Predicts each constituent, with a calibrated confidence"),
        "sps": ("sps:Sps", "Siamese LSTM, searching the nearest lexical cluster"),
        "accept-all": ("sps:AcceptAll", "The fitted sps model, never rejecting"),
        "embeddings": ("embeddings:MeanEmbeddings", "Cosine of mean word vectors"),
        "tfidf-nn": ("tfidf_nn:TfidfNeighbour", "Control: the nearest question by tf-idf"),
        "majority": ("majority:Majority", "Control: always the commonest pattern"),
    },
)
