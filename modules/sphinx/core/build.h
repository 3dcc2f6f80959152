/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @file
 * @brief       Which roles and options a build has
 *
 * Each is a RIOT module. Other hosts define the same `MODULE_*` macros, as 1.
 */

#include "pki.h"

#ifdef RIOT_VERSION
#  include <modules.h>
#else
/* A macro that is 1 pastes into one with a comma, which makes the 1 below the second argument. */
#  define SPHINX_COMMA_IF_1                 ~,
#  define SPHINX_SECOND(first, second, ...) second
#  define SPHINX_IS_COMMA(...)              SPHINX_SECOND(__VA_ARGS__ 1, 0, ~)
#  define SPHINX_IS_ONE(value)              SPHINX_IS_COMMA(SPHINX_COMMA_IF_##value)
/** @brief  1 if the build has @p module, and else 0 */
#  define IS_USED(module)                   SPHINX_IS_ONE(module)
#endif

/** @brief  The roles in a continuous network that are compiled in, as PKI_ROLE_* bits */
#define SPHINX_CONTINUOUS_ROLES                              \
    ((IS_USED(MODULE_SPHINX_CLIENT) ? PKI_ROLE_CLIENT : 0) | \
     (IS_USED(MODULE_SPHINX_MIX) ? PKI_ROLE_MIX : 0) |       \
     (IS_USED(MODULE_SPHINX_SERVER) ? PKI_ROLE_SERVER : 0) | \
     (IS_USED(MODULE_SPHINX_CLOCK) ? PKI_ROLE_CLOCK : 0))

/** @brief  Whether the build can be a node of a continuous network */
#define SPHINX_HAS_CONTINUOUS                                       \
    (IS_USED(MODULE_SPHINX_CLIENT) || IS_USED(MODULE_SPHINX_MIX) || \
     IS_USED(MODULE_SPHINX_SERVER) || IS_USED(MODULE_SPHINX_CLOCK))

/** @brief  Whether the build is a sensor in rounds and nothing else */
#define SPHINX_SENSOR_ALONE (IS_USED(MODULE_SPHINX_SENSOR) && !SPHINX_HAS_CONTINUOUS)

/** @brief  Most bytes in a signed directory that a board takes */
#ifndef CONFIG_SPHINX_STAGE_SIZE
#  if !IS_USED(MODULE_PKI_CBOR)
#    define CONFIG_SPHINX_STAGE_SIZE PKI_AUTHORITY_SIZE
#  elif SPHINX_SENSOR_ALONE
#    define CONFIG_SPHINX_STAGE_SIZE PKI_EXTRACT_SIZE_MAX
#  else
#    define CONFIG_SPHINX_STAGE_SIZE PKI_PAIR_SIZE_MAX(CONFIG_PKI_NODES_MAX)
#  endif
#endif
