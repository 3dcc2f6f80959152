APPLICATION = sphinx
BOARD ?= native64

ifeq (,$(RIOTBASE))
  $(error Set RIOTBASE to your checkout of RIOT 2026.07)
endif

EXTERNAL_MODULE_DIRS += $(CURDIR)/../modules $(CURDIR)/../sys/psa_crypto

# sets an option that the environment has left open
option = $(if $(filter -DCONFIG_$1=%,$(CFLAGS)),,$(eval CFLAGS += -DCONFIG_$1=$2))

ifeq (1,$(RPL))
  USEMODULE += sphinx_rpl
  # to make room for a router's buffers and tables
  ifeq (samr21-xpro,$(BOARD))
    SPHINX_ROLES ?= client mix
    PKI_NODES_MAX ?= 12
    SPHINX_REASSEMBLY ?= 4
    SPHINX_QUEUE_EXP ?= 1
    $(call option,SPHINX_POOL_SIZE,5)
    $(call option,SPHINX_STAGE_SIZE,1200)
  else ifeq (iotlab-m3,$(BOARD))
    PKI_NODES_MAX ?= 40
    $(call option,SPHINX_POOL_SIZE,12)
    $(call option,SPHINX_STAGE_SIZE,4220)
  endif
  ifneq (,$(filter samr21-xpro iotlab-m3,$(BOARD)))
    $(call option,PSA_ECDH_TABLES,0)
    $(call option,PSA_ECDH_SPARE_TABLES,0)
  endif
endif

# One image serves any node, unless it is told fewer roles.
SPHINX_ROLES ?= client mix server clock sensor
USEMODULE += sphinx sphinx_shell $(addprefix sphinx_,$(SPHINX_ROLES))
DEFAULT_MODULE += sphinx_bench

# Without a compiled-in directory, it takes one through the shell.
ifeq (,$(PKI_DIRECTORY))
  USEMODULE += pki_cbor
  ifeq (samr21-xpro,$(BOARD))
    PKI_NODES_MAX ?= 16
    # a mix or a server has no room for a sender's table too
    $(if $(filter mix server,$(SPHINX_ROLES)),$(call option,PSA_ECDH_TABLES,0))
  else
    USEMODULE += sphinx_p256
  endif
  ifneq (,$(PKI_NODES_MAX))
    CFLAGS += -DCONFIG_PKI_NODES_MAX=$(PKI_NODES_MAX)
  endif
endif

# Without a compiled-in key, it can make its own. With USEMODULE=sphinx_flash, that outlives a
# reboot.
ifeq (,$(SPHINX_KEY))
  USEMODULE += sphinx_keygen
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
