"""How portrayal's labels become examples, and what is lost on each."""

import random

import pandas as pd
from ready_models import training
from ready_models.training import Example, encoder_of, untrained

from portrayal.labels import passages
from scm_spacy.pretrained.passages import Passage, PassageTokenizer
from scm_spacy.pretrained.portrayal import RATED

#: How often a text with one target is read with the name left in, as an unnamed target's text is.
AS_UNNAMED = 0.12
#: How often a text gets an unrelated neutral sentence beside it, as it has in a long document.
WITH_NEIGHBOUR = 0.04


class Trainer(training.Trainer):
    """Starts from the encoder of this name, and minimises the squared error."""

    def __init__(self, name: str) -> None:
        encoder = encoder_of(name)
        super().__init__(untrained(encoder, RATED), lambda x, y: (x - y).square().mean(dim=1))
        self.tokenizer = PassageTokenizer(encoder.files().tokenizer)

    def examples(self, labels: pd.DataFrame, seed: int) -> list[Example]:
        """The labels in a random order, each as the model is to read it in this pass."""
        chance = random.Random(seed)
        alone = ~labels["text"].duplicated(keep=False)
        ratings = labels[list(RATED)].to_numpy() / 3
        neutral = labels["text"][alone & ~ratings.any(axis=1)].tolist()
        examples = []
        for passage, single, rating in zip(passages(labels), alone, ratings, strict=True):
            draw = chance.random()
            if single and rating.any() and draw < AS_UNNAMED:
                passage = Passage(passage.text)
            elif passage.mentions and neutral and draw > 1 - WITH_NEIGHBOUR:
                passage = _beside(passage, chance.choice(neutral), before=chance.random() < 0.5)
            # It is not known which window of a long text earned the rating.
            if len(windows := self.tokenizer(passage)) == 1:
                examples.append((windows[0], rating.tolist()))
        chance.shuffle(examples)
        return examples


def _beside(passage: Passage, sentence: str, *, before: bool) -> Passage:
    if not before:
        return Passage(f"{passage.text} {sentence}", passage.mentions)
    shift = len(sentence) + 1
    mentions = [(start + shift, end + shift) for start, end in passage.mentions]
    return Passage(f"{sentence} {passage.text}", mentions)
