/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

#include "net/gnrc/netif.h"

#define ROUTER_PREFIX_BITS 64

/** NULL until the router is set up */
extern gnrc_netif_t *router_radio;

/** Its own address in the radio prefix */
extern ipv6_addr_t router_address;

/** Starts to relay between the sensors on ::router_radio and the gateway at @p host */
bool router_relay(const gnrc_netif_t *uplink, const ipv6_addr_t *host);
