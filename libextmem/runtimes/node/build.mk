# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause

PACKAGES += nodejs npm libnode-dev
$(call known_driver,Node,node/preloaded.js)

NODE_DIR := libextmem/runtimes/node
NODE_INCLUDE ?= $(wildcard $(dir $(realpath $(shell command -v node)))../include/node)

ifeq ($(wildcard $(NODE_INCLUDE)/node_api.h),)
$(call leave_out,the Node adapter: it needs nodejs and libnode-dev)
else

NODE_CFLAGS := -fPIC -fvisibility=hidden -Wno-unused-parameter -I$(NODE_DIR)/include \
	-isystem $(abspath $(NODE_INCLUDE))

# $(call node_binding,OUTPUT,SOURCES[,LIBS]) is "program" for a native module.
node_binding = $(call program,$(1),$(2),$(NODE_CFLAGS),-shared $(3))

NODE_OUT := $(O)/node/extmem
NODE_FILES := *.js *.d.ts package.json lib/*.js
NODE_ADAPTER := $(call copies,$(NODE_DIR),$(NODE_OUT),$(NODE_FILES) include/extmem/*.h) \
	$(call copies,libextmem,$(NODE_OUT),include/*.h include/extmem/*.h) \
	$(call node_binding,$(NODE_OUT)/extmem.node,$(wildcard $(NODE_DIR)/src/*.c),$(ADAPTER_LIBS)) \
	$(call library_beside,$(NODE_OUT))
ALL += $(NODE_ADAPTER)
$(foreach f,preloaded.js $(foreach m,heap driver records addon,lib/$(m).js) package.json extmem.node,\
	$(call driver,node/$(f),$(NODE_OUT)/$(f)))

endif
