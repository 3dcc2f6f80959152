# What Sphinx needs from the rest of RIOT. A value that the application sets, in CFLAGS or through
# Kconfig, is left alone.
SPHINX_SMALL := $(filter 0x00008000 0x8000 32K,$(RAM_LEN))
SPHINX_HOP := $(filter sphinx_mix sphinx_server,$(USEMODULE))
SPHINX_ROUTER := $(filter sphinx_rpl,$(USEMODULE))

include $(dir $(lastword $(MAKEFILE_LIST)))gnrc.mk

# the node's key, one scalar, the benchmark's key; one HMAC, ChaCha20 or verification key
$(call sphinx_default,CONFIG_PSA_ASYMMETRIC_KEYPAIR_COUNT,$(if $(filter sphinx_bench,$(USEMODULE)),3,2))
$(call sphinx_default,CONFIG_PSA_SINGLE_KEY_COUNT,1)

ifneq (,$(SPHINX_HOP))
  ifneq (,$(SPHINX_SMALL))
    $(call sphinx_default,CONFIG_SPHINX_POOL_SIZE,6)
    $(call sphinx_default,CONFIG_SPHINX_TAGS_MAX,128)
    $(call sphinx_default,CONFIG_SPHINX_IDS_MAX,128)
    $(call sphinx_default,CONFIG_SPHINX_ANSWERS_MAX,2)
  else
    $(call sphinx_default,CONFIG_SPHINX_MESSAGES_MAX,8)
    $(call sphinx_default,CONFIG_SPHINX_TICKETS_MAX,12)
  endif
else ifneq (,$(SPHINX_SMALL))
  $(call sphinx_default,CONFIG_SPHINX_MESSAGES_MAX,2)
  $(call sphinx_default,CONFIG_SPHINX_TICKETS_MAX,4)
endif
