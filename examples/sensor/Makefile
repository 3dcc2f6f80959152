APPLICATION = sensor
BOARD ?= native64

ifeq (,$(RIOTBASE))
  $(error Set RIOTBASE to your checkout of RIOT 2026.07)
endif

SPHINXNET ?= $(CURDIR)/../..
EXTERNAL_MODULE_DIRS += $(SPHINXNET)/modules $(SPHINXNET)/sys/psa_crypto
USEMODULE += sphinx sphinx_sensor

# for `sphinxnet provision`
USEMODULE += sphinx_shell
CFLAGS += -DCONFIG_SHELL_NO_ECHO=1 -DCONFIG_SHELL_NO_PROMPT=1

# Only a thermometer. saul_default would switch on all that the board has, a gyroscope too.
USEMODULE += auto_init_saul saul saul_init_devs saul_reg
ifeq (nrf52840dk,$(BOARD))
  USEMODULE += saul_nrf_temperature
else ifeq (iotlab-m3,$(BOARD))
  USEMODULE += lps331ap
  CFLAGS += -DLPSXXX_PARAM_RATE=LPSXXX_RATE_1HZ
endif
USEPKG += nanocbor

# see button.c
ifneq (,$(filter-out native% nrf52840dk iotlab-m3,$(BOARD)))
  FEATURES_REQUIRED += periph_gpio_irq
endif

USEMODULE += auto_init_gnrc_netif
ifneq (,$(filter native%,$(BOARD)))
  USEMODULE += netdev socket_zep socket_zep_hello
else
  USEMODULE += netdev_default
endif

LOG_LEVEL ?= LOG_ERROR
QUIET ?= 1

include $(RIOTBASE)/Makefile.include
