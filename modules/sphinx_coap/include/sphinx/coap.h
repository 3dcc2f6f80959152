/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @defgroup    sphinx_coap CoAP through the mix network
 * @ingroup     sphinx
 * @brief       Asks the CoAP service behind a server that runs with `--forward coap://`
 *
 * Only the code, the options and the payload cross. With the module `sphinx_parts`, request and
 * response may each have up to sphinx_message_size() bytes. Both functions block until the result,
 * so any thread may call them, but no callback of the Sphinx thread.
 * @{
 * @file
 */

#include "net/nanocoap.h"
#include "sphinx.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @brief   Sends a request and waits for its response, like nanocoap_sock_request()
 *
 * @param[in,out] pkt   the request, whose type, id and token do not matter. It becomes the
 *                      response. After an error, it has to be built again
 * @param   size        bytes of the buffer of @p pkt
 *
 * @return  the response's length, whatever its code, or an error of sphinx_send()
 * @retval  -EINVAL     @p pkt is no request, has `snips`, or is longer than @p size
 * @retval  -EDEADLK    the caller is the Sphinx thread
 * @retval  -ETIMEDOUT  no response has come; the service may still have acted
 * @retval  -EOVERFLOW  the response does not fit the buffer, or this build
 * @retval  -EBADMSG    the answer is no CoAP response
 */
ssize_t sphinx_coap_request(const char *server, coap_pkt_t *pkt, size_t size);

/**
 * @brief   GETs @p path, which may have a query, and moves the payload to the start of @p buffer
 *
 * @param   size    leave room for the response's header and options: 32 bytes are mostly enough
 *
 * @return  the payload's length, or an error of sphinx_coap_request()
 * @retval  -EPROTO     the response is not 2.05
 * @retval  -EOVERFLOW  also if the resource is longer than one answer
 */
ssize_t sphinx_coap_get(const char *server, const char *path, void *buffer, size_t size);

#ifdef __cplusplus
}
#endif

/** @} */
