"""Score a detector with its encoder in float32 and in int8: int8.py MODEL test.spacy"""

import sys

import spacy
import torch
from spacy.training import Corpus

nlp = spacy.load(sys.argv[1])
examples = list(Corpus(sys.argv[2])(nlp))
for precision in ("float32", "int8"):
    if precision == "int8":
        encoder = nlp.get_pipe("scm_detector").model.shim.network.encoder
        torch.ao.quantization.quantize_dynamic(encoder, {torch.nn.Linear}, inplace=True)
    scores = nlp.evaluate(examples)
    print(f"{precision}: macro-F1 {scores['cats_macro_f']:.2%}, {scores['speed']:,.0f} words/s")
