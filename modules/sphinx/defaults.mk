# What Sphinx needs from the rest of RIOT. A value that the application sets, in CFLAGS or through
# Kconfig, is left alone.
sphinx_default = $(if $($1)$(filter -D$1=%,$(CFLAGS)),,$(eval CFLAGS += -D$1=$2))

# the node's key, one scalar, the benchmark's key; one HMAC, ChaCha20 or verification key
$(call sphinx_default,CONFIG_PSA_ASYMMETRIC_KEYPAIR_COUNT,$(if $(filter sphinx_bench,$(USEMODULE)),3,2))
$(call sphinx_default,CONFIG_PSA_SINGLE_KEY_COUNT,1)

# A packet takes about 520 bytes of the packet buffer. That holds one for each reassembly slot,
# the socket's queue, and two for the packet that is being sent and its fragments. So nothing that
# arrives during a step can crowd out a transmission.
ifneq (,$(filter sphinx_mix sphinx_server,$(USEMODULE)))
  ifeq (,$(filter 0x00008000 0x8000 32K,$(RAM_LEN)))
    SPHINX_REASSEMBLY ?= 8
    SPHINX_QUEUE_EXP ?= 3
    $(call sphinx_default,CONFIG_SPHINX_MESSAGES_MAX,8)
    $(call sphinx_default,CONFIG_SPHINX_TICKETS_MAX,12)
  else
    SPHINX_REASSEMBLY ?= 5
    $(call sphinx_default,CONFIG_SPHINX_POOL_SIZE,6)
    $(call sphinx_default,CONFIG_SPHINX_TAGS_MAX,128)
    $(call sphinx_default,CONFIG_SPHINX_IDS_MAX,128)
    $(call sphinx_default,CONFIG_SPHINX_ANSWERS_MAX,2)
  endif
endif
SPHINX_REASSEMBLY ?= 2
SPHINX_QUEUE_EXP ?= 2
SPHINX_PACKET_COST := $(if $(filter native64,$(BOARD)),640,520)

$(call sphinx_default,CONFIG_GNRC_SIXLOWPAN_FRAG_RBUF_SIZE,$(SPHINX_REASSEMBLY))
$(call sphinx_default,CONFIG_GNRC_SOCK_MBOX_SIZE_EXP,$(SPHINX_QUEUE_EXP))
$(call sphinx_default,CONFIG_GNRC_PKTBUF_SIZE,$(shell \
  echo $$(( ($(SPHINX_REASSEMBLY) + (1 << $(SPHINX_QUEUE_EXP)) + 2) * $(SPHINX_PACKET_COST) ))))

# the rest of a datagram comes within milliseconds or never, and a slot is too dear to wait 3 s
$(call sphinx_default,CONFIG_GNRC_SIXLOWPAN_FRAG_RBUF_TIMEOUT_US,1000000)

# With the standard's back-off (exponents 3 to 5, 4 retries), a node that meets another's train of
# fragments often gives its own frame up, and no link-layer retry follows that.
$(call sphinx_default,CONFIG_IEEE802154_DEFAULT_CSMA_CA_MIN_BE,4)
$(call sphinx_default,CONFIG_IEEE802154_DEFAULT_CSMA_CA_MAX_BE,7)
$(call sphinx_default,CONFIG_IEEE802154_DEFAULT_CSMA_CA_RETRIES,5)

# socket_zep misses its ACK timeout, and the radio thread then dies on an assertion. The medium of
# `sphinxnet run` does the link layer's retries in its place.
ifneq (,$(filter socket_zep,$(USEMODULE)))
  $(call sphinx_default,CONFIG_IEEE802154_DEFAULT_ACK_REQ,0)
endif
