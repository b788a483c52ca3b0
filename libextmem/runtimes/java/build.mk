# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause

PACKAGES += default-jdk-headless
FIELD_PACKAGES += libopencv-java
$(call known_driver,Java,java.so)

JAVA_INCLUDE ?= $(abspath $(dir $(realpath $(shell command -v javac)))../include)
JAVA_INCLUDE := $(JAVA_INCLUDE)

ifeq ($(wildcard $(JAVA_INCLUDE)/jvmti.h),)
$(call leave_out,the Java driver: it needs default-jdk-headless)
else

JAVA_CFLAGS := -fPIC -fvisibility=hidden -Wno-unused-parameter -isystem $(JAVA_INCLUDE) \
	-isystem $(JAVA_INCLUDE)/linux
JAVA_DRIVER := $(call program,$(O)/java/java.so,$(wildcard libextmem/runtimes/java/*.c),\
	$(JAVA_CFLAGS),-shared $(ADAPTER_LIBS))
$(call driver,java.so,$(JAVA_DRIVER))

endif
