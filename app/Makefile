APPLICATION = sphinx
BOARD ?= native64

ifeq (,$(RIOTBASE))
  $(error Set RIOTBASE to your checkout of RIOT 2026.07)
endif

EXTERNAL_MODULE_DIRS += $(CURDIR)/../modules $(CURDIR)/../sys/psa_crypto

ifeq (1,$(RPL))
  USEMODULE += sphinx_rpl
  # that board has no room for more
  ifeq (samr21-xpro,$(BOARD))
    SPHINX_ROLES ?= client mix
  endif
endif

# One image serves any node, unless it is told fewer roles.
SPHINX_ROLES ?= client mix server clock sensor
USEMODULE += sphinx sphinx_shell $(addprefix sphinx_,$(SPHINX_ROLES))
DEFAULT_MODULE += sphinx_bench

# Without a compiled-in directory, it takes one through the shell.
ifeq (,$(PKI_DIRECTORY))
  USEMODULE += pki_cbor
  USEMODULE += $(if $(filter samr21-xpro,$(BOARD)),,sphinx_p256)
endif

# Without a compiled-in key, it can make its own.
ifeq (,$(SPHINX_KEY))
  USEMODULE += sphinx_keygen
endif

# A board keeps its key and its directory, and so starts by itself after a reboot. On native that
# takes USEMODULE=sphinx_flash, and a working directory for each process.
ifeq (,$(filter native%,$(BOARD))$(filter sphinx_storage psa_persistent_storage,$(USEMODULE)))
  USEMODULE += $(filter-out $(DISABLE_MODULE),sphinx_flash)
endif

# The experiments' reference, in the image that they use.
ifeq (,$(PKI_DIRECTORY)$(filter samr21-xpro,$(BOARD)))
  USEMODULE += plain_udp
endif

# `sphinxnet run --on iotlab` checks the image and sets the radio's channel through this.
USEMODULE += testbed

USEMODULE += auto_init_gnrc_netif
ifneq (,$(filter native%,$(BOARD)))
  USEMODULE += netdev socket_zep socket_zep_hello
  # native reads its input in bursts, and drops what does not fit
  CFLAGS += -DSTDIO_RX_BUFSIZE=2048
else
  USEMODULE += netdev_default
  # The main thread only reads lines, but the boot runs on it too, and may format a flash chip.
  CFLAGS += -DTHREAD_STACKSIZE_MAIN=$(if $(filter sphinx_storage psa_persistent_storage,$(USEMODULE)),1536,1280)
endif

# An echo would put keys into terminal logs, and a prompt would get in front of event lines.
CFLAGS += -DCONFIG_SHELL_NO_ECHO=1 -DCONFIG_SHELL_NO_PROMPT=1

# GNRC warns about each datagram that it drops, without a limit. `sphinx stats` counts them.
LOG_LEVEL ?= LOG_ERROR

DEVELHELP ?= 1
QUIET ?= 1

include $(RIOTBASE)/Makefile.include
