# Submits two sentences from R, waits, and reads the results into a data frame.
#   Rscript examples/submit.R http://127.0.0.1:8000
library(httr)

gateway <- commandArgs(trailingOnly = TRUE)[1]
token <- add_headers(Authorization = paste("Bearer", Sys.getenv("CONTRASENT_TOKEN")))

ask <- function(verb, path, ...) {
  answer <- RETRY(verb, paste0(gateway, path), token, ..., times = 8, terminate_on = 400:499)
  text <- content(answer, "text", encoding = "UTF-8")
  if (http_error(answer)) stop(jsonlite::fromJSON(text)$detail)
  text
}
json <- function(...) jsonlite::fromJSON(ask(...))

job <- json(
  "POST", "/v1/jobs",
  # With the key, a request that is sent again makes no second job.
  add_headers(`Idempotency-Key` = basename(tempfile())),
  encode = "json",
  body = list(
    kind = "synthesize",
    sentences = I(c("He forgot to close the window.", "We should leave early.")), # I(): a list
    models = json("GET", "/v1/models")$default_models,
    vocabulary_size = 500,
    max_evaluations = 250
  )
)
while (is.null(job$finished_at)) job <- json("GET", paste0("/v1/jobs/", job$id, "?wait=60"))

csv <- ask("GET", paste0("/v1/jobs/", job$id, "/results?format=csv"))
results <- read.csv(text = csv, na.strings = "", encoding = "UTF-8")
write.csv(results[c("status", "seed_sentence", "sentence", "score")], row.names = FALSE)
