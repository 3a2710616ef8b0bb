# What scripts/demo shows. Run it from the folder that holds examples/, with scm installed.
set -euo pipefail
export HF_HUB_OFFLINE=1
mkdir -p demo-output
notes=demo-output/notes.txt
: >"$notes"

# Show a command and its results. What it says of its run goes to the notes, unless it fails.
run() {
  echo "\$ $*"
  "$@" 2>>"$notes" || { cat "$notes" >&2 && exit 1; }
}

study=(scm coterms examples/invented_posts.csv --targets examples/targets.txt)
# The ready-trained models join in if their encoder is on this machine.
models=()
if python -c 'from scm_spacy.pretrained.portrayal import PortrayalModel as M; M().load()' 2>/dev/null; then
  models=(--portrayal)
fi

echo "Every text here is invented. Scores run from -1 to 1. The first run takes longer, as it compiles."
echo
echo "1. How are four groups talked about in 200 posts?"
run "${study[@]}" ${models[@]+"${models[@]}"} --examples 2 --robustness -o demo-output
echo
echo "2. What would raters say of all the posts? Ratings of a random sample correct the word counts."
echo "   These are model-labelled, in place of people's. 20 for a group are few, so each score is marked thin."
run "${study[@]}" --ratings examples/invented_rated_sheet.csv -o demo-output/corrected | sed '/^$/,$d'
echo

if [ ${#models[@]} = 0 ]; then
  echo "There is more: two ready-trained models read what is said about a group, and flag stereotypes."
  echo "To see them here, fetch their encoder (500 MB, Python 3.14 or earlier) and run the demo again:"
  echo "  .venv/bin/scm detect examples/invented_statements.csv -o demo-output/flagged.csv"
else
  echo "3. Counting words makes a victim cold. The ready-trained models read who did what, and flag stereotypes."
  python - <<'PYTHON'
import scm_spacy

texts = "examples/invented_statements.csv"
read = scm_spacy.portray(texts, target_column="about", keep="text")
table = read[["text", "target"]].assign(
    word_warmth=scm_spacy.score(texts)["warmth"],
    portrayal_warmth=read["warmth"],
    stereotype=scm_spacy.detect(texts)["stereotype"],
)
print(table.to_string(index=False, float_format="{:z.2f}".format))
PYTHON
fi
echo
echo "Open demo-output/report.html and demo-output/corrected/report.html for the figures, tests and passages."
echo "The commands' own notes are in $notes."
