# SPDX-License-Identifier: GPL-2.0-only
# As meter.py.
kib <- function(key) as.numeric(gsub("\\D", "", grep(key, readLines("/proc/self/status"), value = TRUE)))

cpu_seconds <- function() sum(proc.time()[1:2])

loop <- function(count, every, item) {
  heap <- lapply(seq_len(if (nzchar(Sys.getenv("BIG_HEAP"))) 900000 else 0), list)
  cat("5", file = "/proc/self/clear_refs")
  rss <- kib("VmRSS")
  cpu <- cpu_seconds()
  for (i in seq_len(count * as.integer(Sys.getenv("TIMES", "1")))) {
    item(i)
    if (nzchar(Sys.getenv("FORCE_GC")) && i %% every == 0) gc()
  }
  cat(sprintf('{"excess": %.0f, "cpu": %f}\n', (kib("VmHWM") - rss) / 1024, cpu_seconds() - cpu))
  invisible(heap)
}
