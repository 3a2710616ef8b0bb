import pytest
import spacy


@pytest.fixture
def pipeline(lexicon):
    """Make a blank pipeline with the component, on the small warmth lexicon unless told."""

    def pipeline(**config):
        nlp = spacy.blank("en")
        nlp.add_pipe("scm_lexicon", config={"lexicon": str(lexicon), **config})
        return nlp

    return pipeline
