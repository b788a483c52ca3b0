# SPDX-License-Identifier: GPL-2.0-only
# R's subject. ../subject.py describes the commands, and ../scripting/test_r.py uses some more.
dyn.load(file.path(Sys.getenv("SUBJECT_NATIVE"), "native-r.so"))

report <- function(word) invisible(.C("subject_report", word))

# R looks for an interrupt once in a thousand evaluations. A package's function takes a
# hundred or so, and the loop stands for those.
block <- function(canary = FALSE) {
  for (i in 1:100) identity(i)
  .Call("subject_block", canary)
}

commands <- list(
  churn = function(count) for (i in seq_len(count)) block(),
  vectors = function(count) for (i in seq_len(count)) sum(vapply(1:100, identity, 0), numeric(2^18)),
  limited = function() {
    setTimeLimit(elapsed = 0.02, transient = TRUE)
    tryCatch(repeat block(), error = function(error) NULL)
  },
  plant = function() {
    held <- new.env()
    held$canary <- block(TRUE)
    gc()
    held$canary <- NULL
  },
  turn = function() Sys.sleep(0.01),
  generational = function() NULL,
  exit = function(status) quit(status = as.integer(status))
)

input <- file("stdin", "r")
invisible(gc())
report("done")
while (length(line <- readLines(input, 1))) {
  words <- strsplit(line, " ")[[1]]
  if (words[1] %in% names(commands)) {
    do.call(commands[[words[1]]], as.list(words[-1]))
  } else {
    # The connection is a second descriptor for the pipe, which R would leave open.
    if (words[1] == "exec") close(input)
    .C("subject_obey", line)
  }
  report("done")
}
