import subprocess
import sys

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


@pytest.fixture
def python(tmp_path):
    def python(*arguments):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return python
