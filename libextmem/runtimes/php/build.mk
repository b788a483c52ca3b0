# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
# The driver suits only the version of PHP that PHP_CONFIG describes.

PACKAGES += php-cli php-dev
FIELD_PACKAGES += php-imagick php-xml
$(call known_driver,PHP,php.so)

PHP_CONFIG ?= php-config
PHP_INCLUDE := $(shell $(PHP_CONFIG) --include-dir 2>/dev/null)

# That header came with PHP 8.2.
ifeq ($(wildcard $(PHP_INCLUDE)/Zend/zend_atomic.h),)
$(call leave_out,the PHP driver: it needs php-dev of version 8.2 or later)
else ifneq ($(shell grep -s 'define ZTS 1' $(PHP_INCLUDE)/main/php_config.h),)
$(call leave_out,the PHP driver: it needs a PHP that was built without threads)
else
$(call driver,php.so,$(call program,$(O)/php/php.so,libextmem/runtimes/php/driver.c,\
	-fPIC -fvisibility=hidden -Wno-unused-parameter \
	$(patsubst -I%,-isystem %,$(shell $(PHP_CONFIG) --includes)),-shared $(ADAPTER_LIBS)))
endif
