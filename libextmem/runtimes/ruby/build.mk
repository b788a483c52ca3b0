# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
# It needs no header of Ruby's, so it is always built.

PACKAGES += ruby
FIELD_PACKAGES += ruby-vips
$(call known_driver,Ruby,ruby.so)
$(call driver,ruby.so,$(call program,$(O)/ruby/ruby.so,$(wildcard libextmem/runtimes/ruby/*.c),\
	-fPIC -fvisibility=hidden -Wno-unused-parameter,-shared $(ADAPTER_LIBS)))
