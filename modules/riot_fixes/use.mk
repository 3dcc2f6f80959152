# For a Makefile.dep that needs riot_fixes, which the application may not have on its path. The
# fixes are chosen at once, as they must come before RIOT's choice of timers.
RIOT_FIXES_DIR := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))

ifeq (,$(wildcard $(EXTERNAL_MODULE_DIRS:%=%/riot_fixes)))
  EXTERNAL_MODULE_DIRS += $(abspath $(RIOT_FIXES_DIR)/..)
endif

USEMODULE += riot_fixes
include $(RIOT_FIXES_DIR)/Makefile.dep
