APPLICATION = client
BOARD ?= native64

ifeq (,$(RIOTBASE))
  $(error Set RIOTBASE to your checkout of RIOT 2026.07)
endif

SPHINXNET ?= $(CURDIR)/../..
EXTERNAL_MODULE_DIRS += $(SPHINXNET)/modules $(SPHINXNET)/sys/psa_crypto
USEMODULE += sphinx sphinx_client sphinx_shell
ifeq (1,$(RPL))
  USEMODULE += sphinx_rpl
endif

# Without a compiled-in directory, it takes one through the shell. A board keeps it, and its key.
ifeq (,$(PKI_DIRECTORY))
  USEMODULE += pki_cbor
  USEMODULE += $(if $(filter native%,$(BOARD)),,sphinx_flash)
endif
CFLAGS += -DCONFIG_SHELL_NO_ECHO=1 -DCONFIG_SHELL_NO_PROMPT=1

USEPKG += nanocbor
USEMODULE += random saul_default ztimer_msec

USEMODULE += auto_init_gnrc_netif
ifneq (,$(filter native%,$(BOARD)))
  USEMODULE += netdev socket_zep socket_zep_hello
  CFLAGS += -DSTDIO_RX_BUFSIZE=2048
else
  USEMODULE += netdev_default
endif

LOG_LEVEL ?= LOG_ERROR
QUIET ?= 1

include $(RIOTBASE)/Makefile.include
