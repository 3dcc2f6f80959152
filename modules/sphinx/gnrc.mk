# Sizes GNRC for Sphinx traffic, on nodes and on the border router. It takes four flags:
# SPHINX_HOP (a mix or a server), SPHINX_ROUTER, SPHINX_SMALL (32 kB of RAM), and SPHINX_CRAMPED
# (more RAM, but nearly full).
sphinx_default = $(if $($1)$(filter -D$1=%,$(CFLAGS)),,$(eval CFLAGS += -D$1=$2))

ifneq (,$(SPHINX_HOP)$(SPHINX_ROUTER))
  SPHINX_REASSEMBLY ?= $(if $(SPHINX_SMALL),5,8)
endif
SPHINX_REASSEMBLY ?= 2
SPHINX_QUEUE_EXP ?= $(if $(SPHINX_HOP),$(if $(SPHINX_SMALL),2,3),2)

# A node sends its own datagrams one at a time, but a router sends others' as they come.
ifneq (,$(SPHINX_ROUTER))
  SPHINX_SENDING ?= $(if $(SPHINX_SMALL),2,6)
  SPHINX_ROUTES ?= $(if $(SPHINX_SMALL),12,32)
  $(call sphinx_default,CONFIG_GNRC_SIXLOWPAN_FRAG_FB_SIZE,$(SPHINX_SENDING))
  # a neighbour has two addresses
  $(call sphinx_default,CONFIG_GNRC_IPV6_NIB_NUMOF,$(shell echo $$((2 * $(SPHINX_ROUTES) + 4))))
  $(call sphinx_default,CONFIG_GNRC_IPV6_NIB_OFFL_NUMOF,$(shell echo $$(($(SPHINX_ROUTES) + 4))))
endif
SPHINX_SENDING ?= 1

# GNRC has room for eight prefixes, and for the fragments of datagrams of 1,280 bytes.
ifneq (,$(SPHINX_SMALL)$(SPHINX_CRAMPED))
  $(call sphinx_default,CONFIG_GNRC_IPV6_NIB_OFFL_NUMOF,2)
  $(call sphinx_default,RBUF_INT_SIZE,$(shell echo $$((6 * $(SPHINX_REASSEMBLY)))))
endif

# A packet takes about 520 bytes of the packet buffer. That holds one for each reassembly slot,
# the socket's queue, and two for each packet that is being sent and its fragments. So nothing that
# arrives during a step can crowd out a transmission.
SPHINX_PACKET_COST ?= $(if $(filter native64,$(BOARD)),640,520)

$(call sphinx_default,CONFIG_GNRC_SIXLOWPAN_FRAG_RBUF_SIZE,$(SPHINX_REASSEMBLY))
$(call sphinx_default,CONFIG_GNRC_SOCK_MBOX_SIZE_EXP,$(SPHINX_QUEUE_EXP))
$(call sphinx_default,CONFIG_GNRC_PKTBUF_SIZE,$(shell \
  echo $$(( ($(SPHINX_REASSEMBLY) + (1 << $(SPHINX_QUEUE_EXP)) + 2 * $(SPHINX_SENDING)) \
    * $(SPHINX_PACKET_COST) ))))

# On the small board's Cortex-M0+, RIOT's 448 bytes leave too little room for an interrupt.
ifneq (,$(SPHINX_SMALL))
  $(call sphinx_default,GNRC_UDP_STACK_SIZE,512)
endif

# the rest of a datagram comes within milliseconds or never, and a slot is too dear to wait 3 s
$(call sphinx_default,CONFIG_GNRC_SIXLOWPAN_FRAG_RBUF_TIMEOUT_US,1000000)

# With the standard's back-off (exponents 3 to 5, 4 retries), a node that meets another's train of
# fragments often gives its own frame up, and no link-layer retry follows that.
$(call sphinx_default,CONFIG_IEEE802154_DEFAULT_CSMA_CA_MIN_BE,4)
$(call sphinx_default,CONFIG_IEEE802154_DEFAULT_CSMA_CA_MAX_BE,7)
$(call sphinx_default,CONFIG_IEEE802154_DEFAULT_CSMA_CA_RETRIES,5)
