# SPDX-License-Identifier: GPL-2.0-only
# The linters of Ruby, PHP and R. R's is large, so it runs only where "make test-matrix" has
# installed it.

PACKAGES += rubocop php-codesniffer
MATRIX_PACKAGES += r-cran-lintr

# $(call lint_named,PATTERN,TAG,COMMAND) runs it on such files, if any were chosen.
lint_named = $(if $(call find_files,-name '$(1)' -print),\
	$(call quiet,$(2),$(1))$(3) $(call find_files,-name '$(1)' -print))

LINTR := Rscript -e 'linters <- lintr::linters_with_defaults(line_length_linter = lintr::line_length_linter(110))' \
	-e 'found <- lapply(commandArgs(TRUE), lintr::lint, linters = linters)' \
	-e 'for (lints in found) print(lints); quit(status = any(lengths(found)))'

.PHONY: lint-ruby lint-php lint-r
lint-all: lint-ruby lint-php $(if $(wildcard /usr/lib/R/site-library/lintr),lint-r)

lint-ruby:
	$(call lint_named,*.rb,RUBOCOP,rubocop --config selftests/lint/scripting/rubocop.yml --cache false --format quiet)

lint-php:
	$(call lint_named,*.php,PHPCS,phpcs -q --standard=PSR12)

lint-r:
	$(call lint_named,*.R,LINTR,$(LINTR))
