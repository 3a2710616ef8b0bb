import pytest
import spacy
from spacy.training import Example
from spacy.util import fix_random_seed
from thinc.api import Adam
from tiny_encoders import make_docs, posts, replies, save_encoder


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoders")
    return {family: save_encoder(folder / family, family) for family in ("bert", "roberta")}


@pytest.fixture(scope="session")
def examples():
    """Make examples as stock spaCy does: only the reference has the context."""

    def examples(nlp, rows):
        return [Example(nlp.make_doc(doc.text), doc) for doc in make_docs(nlp, rows)]

    return examples


@pytest.fixture(scope="session")
def train(encoders, examples):
    def train(rows, steps=1, *, model=None, keywords=None, start=None, rate=0.01, **config):
        fix_random_seed(0)
        nlp = spacy.blank("en")
        model = {"name": encoders["bert"], **(model or {})}
        detector = nlp.add_pipe("scm_detector", config={"model": model, **config})
        batch, optimizer = examples(nlp, rows), Adam(rate)
        detector.initialize(lambda: batch, nlp=nlp, keywords=keywords, **(start or {}))
        for _ in range(steps):
            nlp.update(batch, sgd=optimizer)
        return nlp

    return train


@pytest.fixture(scope="session")
def trained(train):
    return train(posts(24), 30)


@pytest.fixture(scope="session")
def reads_context(train):
    return train(replies(24), 50)
