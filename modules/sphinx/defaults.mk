# What Sphinx needs from the rest of RIOT. A value that the application sets, in CFLAGS or through
# Kconfig, is left alone.
SPHINX_SMALL := $(filter 0x00008000 0x8000 32K,$(RAM_LEN))
SPHINX_HOP := $(filter sphinx_mix sphinx_server,$(USEMODULE))
SPHINX_ROUTER := $(filter sphinx_rpl,$(USEMODULE))
SPHINX_RAM_64K := $(shell echo $$(($(subst K,*1024,$(or $(RAM_LEN),256K)) / 65536)))

# A hop of a cascade holds a packet for each client: 64 take half of 64 kB, and 16 a third of 32 kB.
# Packets come one at a time there, so it makes the room with a shorter queue and fewer X25519
# tables. A router's buffers, or a directory that is staged in RAM, leave room for fewer clients.
SPHINX_STAGES := $(if $(filter sphinx_flash,$(USEMODULE)),,$(filter pki_cbor,$(USEMODULE)))
# With both, 64 kB leave a hop only the tables of a small board.
SPHINX_FULL_ROUTER := $(and $(SPHINX_ROUTER),$(SPHINX_STAGES),$(filter 1,$(SPHINX_RAM_64K)))
ifneq (,$(and $(SPHINX_HOP),$(SPHINX_SMALL)))
  SPHINX_QUEUE_EXP ?= 1
  SPHINX_CLIENTS := $(if $(SPHINX_ROUTER),6,$(if $(SPHINX_STAGES),10,16))
else ifneq (,$(and $(SPHINX_HOP),$(filter 1,$(SPHINX_RAM_64K))))
  ifneq (,$(SPHINX_ROUTER)$(SPHINX_STAGES))
    SPHINX_CLIENTS := $(if $(SPHINX_FULL_ROUTER),6,20)
  else ifeq (,$(CONFIG_SPHINX_CLIENTS_MAX)$(filter -DCONFIG_SPHINX_CLIENTS_MAX=%,$(CFLAGS)))
    SPHINX_CRAMPED := 1
    SPHINX_QUEUE_EXP ?= 2
  endif
endif

ifneq (,$(filter sphinx_sleep,$(USEMODULE)))
  # one exchange at a time
  SPHINX_QUEUE_EXP ?= 1
  SPHINX_PACKET_COST ?= $(if $(filter native64,$(BOARD)),520,400)
endif

# With RPL, the two smaller boards need the room for a router's buffers and tables.
SPHINX_SMALL_ROUTER := $(and $(SPHINX_ROUTER),$(SPHINX_SMALL))
SPHINX_MEDIUM_ROUTER := $(and $(SPHINX_ROUTER),$(filter 1,$(SPHINX_RAM_64K)))
ifneq (,$(SPHINX_SMALL_ROUTER))
  SPHINX_REASSEMBLY ?= 4
  SPHINX_QUEUE_EXP ?= 1
endif

include $(dir $(lastword $(MAKEFILE_LIST)))gnrc.mk

# A sensor holds a cascade of five, the server, three gateways and itself.
PKI_NODES_MAX ?= $(strip $(if $(filter sphinx_sleep,$(USEMODULE)),10,\
                         $(if $(SPHINX_SMALL_ROUTER),12,\
                         $(if $(SPHINX_SMALL),16,\
                         $(if $(SPHINX_MEDIUM_ROUTER),40,64)))))
ifneq (,$(filter pki_cbor sphinx_sleep,$(USEMODULE)))
  $(call sphinx_default,CONFIG_PKI_NODES_MAX,$(PKI_NODES_MAX))
endif

ifneq (,$(SPHINX_SMALL_ROUTER)$(SPHINX_MEDIUM_ROUTER))
  $(call sphinx_default,CONFIG_SPHINX_POOL_SIZE,$(if $(SPHINX_SMALL),5,$(if $(SPHINX_FULL_ROUTER),6,12)))
  $(call sphinx_default,CONFIG_PSA_ECDH_TABLES,0)
  $(call sphinx_default,CONFIG_PSA_ECDH_SPARE_TABLES,0)
  $(if $(SPHINX_STAGES),$(call sphinx_default,CONFIG_SPHINX_STAGE_SIZE,$(if $(SPHINX_SMALL),1200,4220)))
endif

$(if $(SPHINX_CLIENTS),$(call sphinx_default,CONFIG_SPHINX_CLIENTS_MAX,$(SPHINX_CLIENTS)))

# The node's key and one scalar, and a key each for the benchmark and the element in software. Then
# one HMAC, ChaCha20 or verification key.
SPHINX_KEY_PAIRS := $(words key scalar $(sort $(filter sphinx_bench psa_ecdh_se_backend_test,$(USEMODULE))))
$(call sphinx_default,CONFIG_PSA_ASYMMETRIC_KEYPAIR_COUNT,$(SPHINX_KEY_PAIRS))
$(call sphinx_default,CONFIG_PSA_SINGLE_KEY_COUNT,1)

ifneq (,$(filter sphinx_sleep,$(USEMODULE)))
  $(call sphinx_default,CONFIG_GNRC_IPV6_NIB_NO_RTR_SOL,1)
else ifneq (,$(SPHINX_HOP))
  ifneq (,$(SPHINX_SMALL)$(SPHINX_FULL_ROUTER))
    $(call sphinx_default,CONFIG_SPHINX_POOL_SIZE,6)
    $(call sphinx_default,CONFIG_SPHINX_TAGS_MAX,128)
    $(call sphinx_default,CONFIG_SPHINX_IDS_MAX,128)
    $(call sphinx_default,CONFIG_SPHINX_ANSWERS_MAX,2)
  else
    $(call sphinx_default,CONFIG_SPHINX_MESSAGES_MAX,8)
    $(call sphinx_default,CONFIG_SPHINX_REPLY_KEYS_MAX,12)
  endif
else ifneq (,$(SPHINX_SMALL))
  $(call sphinx_default,CONFIG_SPHINX_MESSAGES_MAX,2)
  $(call sphinx_default,CONFIG_SPHINX_REPLY_KEYS_MAX,4)
endif

# enough for one authority's signatures, or for a few with fewer nodes
ifneq (,$(and $(SPHINX_SMALL),$(SPHINX_STAGES)))
  SPHINX_NODES := $(or $(CONFIG_PKI_NODES_MAX),$(patsubst -DCONFIG_PKI_NODES_MAX=%,%,$(filter -DCONFIG_PKI_NODES_MAX=%,$(CFLAGS))),64)
  $(call sphinx_default,CONFIG_SPHINX_STAGE_SIZE,$(shell echo $$((660 + 89 * $(SPHINX_NODES)))))
endif

# X25519 tables of 1.5 kB: a sensor's for a whole cascade, and a client's as far as there is room
ifeq (,$(filter sphinx_client sphinx_sensor,$(USEMODULE)))
  SPHINX_RAM_TABLES := 0
else ifeq (,$(filter sphinx_client,$(USEMODULE)))
  SPHINX_RAM_TABLES := $(if $(filter 0,$(SPHINX_RAM_64K)),4,6)
else ifeq (0,$(SPHINX_RAM_64K))
  # a hop that loads its directory has no room for one
  SPHINX_RAM_TABLES := $(if $(and $(SPHINX_HOP),$(filter pki_cbor,$(USEMODULE))),0,1)
else ifeq (1,$(SPHINX_RAM_64K))
  SPHINX_RAM_TABLES := $(if $(SPHINX_CRAMPED)$(and $(SPHINX_HOP),$(SPHINX_STAGES)),1,5)
else
  SPHINX_RAM_TABLES := 16
endif
$(call sphinx_default,CONFIG_PSA_ECDH_TABLES,$(SPHINX_RAM_TABLES))

# A hop's two multiplications share a table.
ifneq (,$(SPHINX_HOP))
  $(call sphinx_default,CONFIG_PSA_ECDH_SPARE_TABLES,1)
endif
