# SPDX-License-Identifier: GPL-2.0-only
# The subjects that have to be compiled.

ifneq ($(and $(SUBJECT_LIBRARIES),$(JAVA_DRIVER)),)

TEST_DEPS += $(SUBJECTS_OUT)/subject.jar $(call program,$(SUBJECTS_OUT)/native-java.so,\
	$(SUBJECTS)/java.c,$(JAVA_CFLAGS),-shared $(abspath $(SUBJECTS_OUT)/native.so))
$(SUBJECTS_OUT)/native-java.so: $(SUBJECTS_OUT)/native.so

$(SUBJECTS_OUT)/subject.jar: $(SUBJECTS)/Subject.java
	$(call quiet,JAVAC)javac --release 17 -Xlint:all -Werror -d $(@D)/classes $< && \
		jar --create --file $@ --main-class Subject -C $(@D)/classes .

endif

ifneq ($(and $(SUBJECT_LIBRARIES),$(DOTNET_SDK)),)

TEST_DEPS += $(SUBJECTS_OUT)/subject.dll

$(SUBJECTS_OUT)/subject.dll: $(SUBJECTS)/Subject.cs $(SUBJECTS)/runtimeconfig.json
	$(call quiet,CSC)$(CSC) -out:$@ $< && cp $(SUBJECTS)/runtimeconfig.json $(@:.dll=.runtimeconfig.json)

endif

ifneq ($(SUBJECT_LIBRARIES),)

GO ?= go
GO_NAME ?= subject-go
GO_SUBJECT := $(SUBJECTS_OUT)/$(GO_NAME)
TEST_DEPS += $(GO_SUBJECT)

$(GO_SUBJECT): $(wildcard $(SUBJECTS)/go/*) $(SUBJECTS_OUT)/native.so $(GO_PACKAGE)
	$(call quiet,GO)cd $(SUBJECTS)/go && CC=$(CC) CGO_ENABLED=1 GOPROXY=off \
		CGO_LDFLAGS=$(abspath $(SUBJECTS_OUT)/native.so) $(GO) build -buildvcs=false -o $(abspath $@)

endif
