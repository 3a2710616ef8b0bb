#!/usr/bin/env bash
# The two experiments of docs/methods/detector.md: run.sh EDOS.csv THREADS.csv
# gender_terms.csv is model-labelled. It needs WordNet and en_core_web_sm.
set -euo pipefail
python "$(dirname "$0")/prepare.py" "$1" "$2"
cd "$(dirname "$0")"

scm data expand gender_terms.csv -o data/terms.csv
tail -n +2 gender_terms.csv | cut -d, -f1 >data/keywords.txt
scm data augment data/edos data/pool.csv --id-column rewire_id --label sexist --limit 500 \
  -o data/augmented
scm data tag data/edos --config detector-cpu --head category --folds 3 -o data/tagged \
  --override training.max_steps=90 --override training.eval_frequency=90 \
  --override training.optimizer.learn_rate.warmup_steps=10 \
  --override components.scm_detector.class_weights=balanced

scm experiment edos.toml --runs 3 -o data/edos-results
scm experiment context.toml --runs 3 -o data/context-results
