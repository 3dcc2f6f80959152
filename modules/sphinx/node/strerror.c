/* SPDX-License-Identifier: LGPL-2.1-only */

#include "sphinx/types.h"

const char *sphinx_strerror(int error)
{
    switch ((sphinx_error_t)error) {
    case SPHINX_ERR_NO_ENTROPY:
        return "not enough entropy: give 32 random bytes with `sphinx entropy <hex>`";
    case SPHINX_ERR_NO_DIRECTORY:
        return "no directory: load one with `sphinxnet provision`, or build with PKI_DIRECTORY";
    case SPHINX_ERR_NO_KEY:
        return "no key: load one with `sphinxnet provision`, or build with SPHINX_KEY";
    case SPHINX_ERR_NO_TIME:
        return "no time: set it with `sphinx time <unix seconds>`, or run a clock; "
               "in rounds, wait for the gateway";
    case SPHINX_ERR_WRONG_KEY:
        return "the key is not in the directory";
    case SPHINX_ERR_BAD_DIRECTORY:
        return "the directory is damaged";
    case SPHINX_ERR_GEOMETRY:
        return "the network's packets exceed CONFIG_SPHINX_DATA_MAX or CONFIG_SPHINX_MIXES_MAX";
    case SPHINX_ERR_ROLES:
        return "the image lacks a role that the directory gives this node";
    case SPHINX_ERR_FEW_MIXES:
        return "network too small: it lacks mixes for its paths";
    case SPHINX_ERR_SELF_TEST:
        return "a cryptographic backend failed its self-test";
    case SPHINX_ERR_CRYPTO:
        return "a PSA call failed; key slots may be short";
    case SPHINX_ERR_PORT:
        return "the node's UDP port is in use";
    case SPHINX_ERR_ADDRESS:
        return "the node cannot use the address that the directory gives it";
    case SPHINX_ERR_RUNNING:
        return "the node is running: stop it first";
    case SPHINX_ERR_STOPPED:
        return "the node is not running: see `sphinx status`";
    case SPHINX_ERR_TIME_STEP:
        return "that time is after the year 2106";
    case SPHINX_ERR_NOT_CLIENT:
        return "this node is not a client";
    case SPHINX_ERR_DESTINATION:
        return "unknown destination";
    case SPHINX_ERR_NOT_SERVER:
        return "the destination is not a server";
    case SPHINX_ERR_TOO_LONG:
        return "message too long";
    case SPHINX_ERR_IN_FLIGHT:
        return "too many messages in flight: wait for the next round, or a result";
    case SPHINX_ERR_NO_REQUEST:
        return "no message with this id waits for an answer";
    case SPHINX_ERR_SUITE:
        return "the image lacks the P-256 suite: add the module sphinx_p256";
    case SPHINX_ERR_STORAGE:
        return "the key's storage failed; `sphinx key reset` clears it";
    case SPHINX_ERR_HAS_KEY:
        return "the node has a key: destroy it first with `sphinx key reset`";
    case SPHINX_ERR_NO_STORAGE:
        return "this node cannot store a key: see the modules sphinx_flash and sphinx_storage";
    case SPHINX_ERR_MEMORY:
        return "not enough memory for the node's tables";
    case SPHINX_ERR_TABLES:
        return "the node's tables are too small for this cascade: raise CONFIG_SPHINX_CLIENTS_MAX";
    case SPHINX_ERR_NOT_MEMBER:
        return "the network does not know this node: its gateway or clock lacks its key";
    case SPHINX_ERR_EXPIRED:
        return "the directory has expired: its authorities must sign a new one";
    case SPHINX_ERR_TIME_BEHIND:
        return "the gateway's time has gone back to routes that are over: check its clock";
    case SPHINX_ERR_STARTING:
        return "its group has yet to get through, and messages may be discarded until then";
    }
    return error ? "unknown error" : "no error";
}
