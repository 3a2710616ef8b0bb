"""Score a detector with its encoder in int8, to set beside `spacy evaluate`: int8.py MODEL DATA"""

import sys

import spacy
import torch
from spacy.training import Corpus

nlp = spacy.load(sys.argv[1])
encoder = nlp.get_pipe("scm_detector").model.shim.network.encoder
torch.ao.quantization.quantize_dynamic(encoder, {torch.nn.Linear}, inplace=True)
scores = nlp.evaluate(list(Corpus(sys.argv[2])(nlp)))
print(f"macro-F1 {scores['cats_macro_f']:.2%}, {scores['speed']:,.0f} words a second")
