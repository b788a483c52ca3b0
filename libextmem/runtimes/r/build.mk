# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
# It needs no header of R's, so it is always built.

FIELD_PACKAGES += r-cran-magick r-cran-xml2
$(call known_driver,R,r.so)
$(call driver,r.so,$(call program,$(O)/r/r.so,libextmem/runtimes/r/driver.c,\
	-fPIC -fvisibility=hidden -Wno-unused-parameter,-shared $(ADAPTER_LIBS)))
