#!/bin/sh
# Submits two sentences with curl, waits, and prints the results as CSV.
#   sh examples/submit.sh http://127.0.0.1:8000 openai-community/gpt2 FacebookAI/roberta-base
set -eu
gateway=$1

call() {
    # The token goes in on standard input, since every user can read a command line.
    printf 'Authorization: Bearer %s' "${CONTRASENT_TOKEN:-none}" |
        curl --silent --show-error --fail-with-body --retry 8 --retry-connrefused --header @- "$@"
}

# With the key, a request that curl sends again makes no second job.
job=$(call "$gateway/v1/jobs" --header "Idempotency-Key: $(hostname)-$$-$(date +%s)" \
    --header 'Content-Type: application/json' --data '{
        "kind": "synthesize",
        "sentences": ["He forgot to close the window.", "We should leave early."],
        "models": ["'"$2"'", "'"$3"'"],
        "vocabulary_size": 500, "max_evaluations": 250
    }') || { echo "$job" >&2; exit 1; }
id=$(echo "$job" | sed 's/.*"id":"\([0-9a-f]*\)".*/\1/')

while echo "$job" | grep -q '"finished_at":null'; do
    job=$(call "$gateway/v1/jobs/$id?wait=60")
done
call "$gateway/v1/jobs/$id/results?format=csv"
