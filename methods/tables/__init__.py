"""The built-in methods of the table task."""

from twinbench.core.entry import entries_of

ENTRIES = entries_of(
    __name__,
    {
        "sketch": ("sketch:Sketch", "Words, word vectors and shapes of cells: no labels, no transformer"),
        "hybrid": ("hybrid:Hybrid", "A small learned model over several similarities"),
        "tabsim": ("tabsim:TabSim", "Siamese network with self-attention over cells and columns"),
        "tabsim-l": ("tabsim:TabSimL", "TabSim with Bi-LSTMs over cells and columns"),
        "tabsim-c": ("tabsim:TabSimC", "TabSim with a 3×3 CNN over cells"),
        "jaccard": ("jaccard:Jaccard", "Overlap of the words of captions and of cells"),
        "cosine": ("cosine:Cosine", "Cosine of mean word vectors"),
        "google-fusion": ("google_fusion:GoogleFusion", "Maximum-weight matching of columns"),
        "lr": ("classifiers:Logistic", "Logistic regression on differences of tf-idf and word vectors"),
        "rf": ("classifiers:Forest", "Random forest on differences of tf-idf and word vectors"),
        "tfidf": ("tfidf:CharacterTfidf", "Cosine of tf-idf over character n-grams"),
        "minilm": ("minilm:MiniLMTables", "Cosine of untrained sentence embeddings"),
        "encoder": ("encoder:EncoderTables", "Cosine of any sentence encoder's embeddings"),
        "constant": ("controls:Constant", "Control: the same score for every pair"),
        "memory": ("controls:Memory", "Control: remembers each table's training labels, reads nothing"),
    },
)
