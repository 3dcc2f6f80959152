APPLICATION = border_router
BOARD ?= native64

ifeq (,$(RIOTBASE))
  $(error Set RIOTBASE to your checkout of RIOT 2026.07)
endif

# A continuous network has two /64 prefixes: of the radio nodes, and of the Linux nodes behind the
# uplink. Rounds use neither.
RADIO_PREFIX ?= fd00:1::
UPLINK_PREFIX ?= fd00:2::
CFLAGS += -DRADIO_PREFIX='"$(RADIO_PREFIX)"' -DUPLINK_PREFIX='"$(UPLINK_PREFIX)"'

EXTERNAL_MODULE_DIRS += $(CURDIR)/../../modules
USEMODULE += riot_fixes $(if $(filter native%,$(BOARD)),,$(filter-out $(DISABLE_MODULE),watchdog))
USEMODULE += auto_init_gnrc_netif gnrc_sixlowpan_border_router_default gnrc_icmpv6_echo
USEMODULE += event_periodic_callback event_thread ztimer_sec sock_async_event sock_udp
CFLAGS += -DEVENT_THREAD_STACKSIZE_DEFAULT=THREAD_STACKSIZE_DEFAULT
USEMODULE += shell shell_cmd_gnrc_netif shell_cmd_gnrc_ipv6_nib
ifeq (1,$(RPL))
  USEMODULE += gnrc_rpl shell_cmd_gnrc_rpl
endif

# Set here, it comes back whenever the link does: each reset of the USB takes it away.
CFLAGS += -DCONFIG_GNRC_IPV6_STATIC_LLADDR='"fe80::2"' -DCONFIG_GNRC_IPV6_STATIC_LLADDR_IS_FIXED=1

# see stateless.c
LINKFLAGS += -Wl,--wrap=gnrc_ipv6_nib_get_next_hop_l2addr -Wl,--wrap=gnrc_ipv6_nib_handle_pkt

# Ethernet over the serial line (ethos) or over the chip's own USB port (usb). Sensors listen while
# their datagrams cross it, so it should be fast, and samr21-xpro's debugger takes no long bursts.
UPLINK ?= $(if $(and $(filter samr21-xpro,$(BOARD)),$(if $(ETHOS_BAUDRATE),,1)),usb,ethos)
UPLINK := $(UPLINK)
FAST_BAUDRATE_iotlab-m3 = 500000
FAST_BAUDRATE_nrf52840dk = 460800
ifneq (,$(filter native%,$(BOARD)))
  USEMODULE += netdev netdev_tap socket_zep socket_zep_hello
else ifeq (usb,$(UPLINK))
  USEMODULE += netdev_default auto_init_usbus usbus_cdc_ecm
  # pid.codes' id for tests, which may not be used in a product
  USB_VID ?= $(USB_VID_TESTING)
  USB_PID ?= $(USB_PID_TESTING)
else ifeq (ethos,$(UPLINK))
  USEMODULE += netdev_default stdio_ethos
  ETHOS_BAUDRATE ?= $(or $(FAST_BAUDRATE_$(BOARD)),115200)
  CFLAGS += -DETHOS_BAUDRATE=$(ETHOS_BAUDRATE)
else
  $(error UPLINK is ethos or usb, not $(UPLINK))
endif

# Only RPL needs an entry for each radio node.
ifneq (1,$(RPL))
  SPHINX_ROUTES ?= 4
endif
SPHINX_ROUTER = 1
SPHINX_SMALL = $(filter samr21-xpro,$(BOARD))
SPHINX_QUEUE_EXP = 2
include $(CURDIR)/../../modules/sphinx/gnrc.mk

LOG_LEVEL ?= LOG_ERROR
DEVELHELP ?= 1
QUIET ?= 1

include $(RIOTBASE)/Makefile.include
