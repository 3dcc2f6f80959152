APPLICATION = bridges
BOARD ?= native64

ifeq (,$(RIOTBASE))
  $(error Set RIOTBASE to your checkout of RIOT 2026.07)
endif

EXTERNAL_MODULE_DIRS += $(CURDIR)/../../../modules $(CURDIR)/../../../sys/psa_crypto
USEMODULE += sphinx sphinx_sensor sphinx_coap sphinx_parts sphinx_shell
USEMODULE += auto_init_gnrc_netif fmt ztimer_msec
CFLAGS += -DCONFIG_SHELL_NO_ECHO=1 -DCONFIG_SHELL_NO_PROMPT=1

ifneq (,$(filter native%,$(BOARD)))
  USEMODULE += netdev socket_zep socket_zep_hello
else
  USEMODULE += netdev_default
endif

LOG_LEVEL ?= LOG_ERROR
DEVELHELP ?= 1
QUIET ?= 1

include $(RIOTBASE)/Makefile.include
