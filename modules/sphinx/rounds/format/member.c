/* SPDX-License-Identifier: LGPL-2.1-only */

/* Each use of a member's key for a mix is an HMAC of `purpose | salt | more`, cut to 8 bytes. */

#include <string.h>

#include "layers.h"
#include "member.h"

enum {
    PURPOSE_SUBMISSION,
    PURPOSE_TERM,
    PURPOSE_TICKET,
};

#define HEAD (1 + SPHINX_KEY_SIZE)

/* `input` has room for the head, and then `more` bytes that are in place */
static int _mac(const sphinx_round_t *round, const uint8_t key[SPHINX_KEY_SIZE], uint8_t purpose,
                uint8_t *input, size_t more, uint8_t mac[SPHINX_MEMBER_MAC_SIZE])
{
    input[0] = purpose;
    memcpy(input + 1, round->salt, sizeof(round->salt));
    return sphinx_short_mac(key, input, HEAD + more, mac, SPHINX_MEMBER_MAC_SIZE);
}

void sphinx_mark_write(sphinx_mark_t mark, uint8_t out[SPHINX_MARK_SIZE])
{
    out[0] = mark.kind;
    sphinx_put(out + 1, mark.round, 4);
}

sphinx_mark_t sphinx_mark_read(const uint8_t in[SPHINX_MARK_SIZE])
{
    if (in[0] != SPHINX_MARK_FRESH && in[0] != SPHINX_MARK_DONE) {
        return (sphinx_mark_t){ 0 };
    }
    return (sphinx_mark_t){ .kind = in[0], .round = (uint32_t)sphinx_get(in + 1, 4) };
}

int sphinx_member_key(const pki_directory_t *dir, sphinx_member_peer_t peer, psa_key_id_t own,
                      const uint8_t other[PKI_KEY_SIZE], uint8_t key[SPHINX_KEY_SIZE])
{
    uint8_t context[PROTOCOL_SIZE + 1 + PKI_NETWORK_ID_SIZE];
    uint8_t secret[SPHINX_KEY_SIZE];
    int res = sphinx_agree(dir->params.suite, own, other, secret);

    memcpy(context, PROTOCOL, PROTOCOL_SIZE);
    context[PROTOCOL_SIZE] = (uint8_t)peer;
    memcpy(context + PROTOCOL_SIZE + 1, dir->network_id, PKI_NETWORK_ID_SIZE);
    if (res == 0) {
        res = sphinx_hmac(context, sizeof(context), secret, sizeof(secret), key);
    }
    sphinx_wipe(secret, sizeof(secret));
    return res;
}

/* It covers the check values, so that nobody but a member can spoil a sum. */
static int _submission_mac(const sphinx_round_t *round, const uint8_t key[SPHINX_KEY_SIZE],
                           const uint8_t *submission, uint8_t mac[SPHINX_MEMBER_MAC_SIZE])
{
    uint8_t input[HEAD + SPHINX_SUBMISSION_MAX - SPHINX_MEMBER_MAC_SIZE];
    size_t length = sphinx_submission_size(round) - SPHINX_MEMBER_MAC_SIZE;

    memcpy(input + HEAD, submission + SPHINX_MEMBER_MAC_SIZE, length);
    return _mac(round, key, PURPOSE_SUBMISSION, input, length, mac);
}

int sphinx_member_term(const sphinx_round_t *round, const uint8_t key[SPHINX_KEY_SIZE],
                       uint64_t *term)
{
    uint8_t input[HEAD];
    uint8_t mac[SPHINX_MEMBER_MAC_SIZE] = { 0 };
    int res = _mac(round, key, PURPOSE_TERM, input, 0, mac);

    *term = sphinx_get(mac, sizeof(mac));
    sphinx_wipe(mac, sizeof(mac));
    return res;
}

int sphinx_submission_seal(const sphinx_round_t *round, unsigned sender, const uint8_t *key_set,
                           const sphinx_mix_keys_t *mix_keys, uint8_t *submission,
                           sphinx_hop_keys_t *keys)
{
    struct {
        uint64_t of_packet[SPHINX_SUMS_MAX];
        uint64_t of_member;
    } terms;
    uint8_t *check = submission + SPHINX_MEMBER_MAC_SIZE;
    uint8_t *packet = submission + SPHINX_SUBMISSION_PACKET((size_t)round->mixes);
    int res = sphinx_round_create(round, sender, key_set, packet, keys, terms.of_packet);

    for (unsigned place = 1; res == 0 && place < round->mixes; place++, check += SPHINX_SUM_SIZE) {
        res = sphinx_member_term(round, mix_keys->of[place], &terms.of_member);
        sphinx_put(check, terms.of_packet[place - 1] + terms.of_member, SPHINX_SUM_SIZE);
    }
    sphinx_wipe(&terms, sizeof(terms));
    return res ? res : _submission_mac(round, mix_keys->of[0], submission, submission);
}

bool sphinx_submission_check(const sphinx_round_t *round, const uint8_t key[SPHINX_KEY_SIZE],
                             const uint8_t *submission)
{
    uint8_t mac[SPHINX_MEMBER_MAC_SIZE];
    bool good = _submission_mac(round, key, submission, mac) == 0 &&
                sphinx_equal(mac, submission, sizeof(mac));

    sphinx_wipe(mac, sizeof(mac));
    return good;
}

int sphinx_ticket_sign(const sphinx_round_t *round, const uint8_t key[SPHINX_KEY_SIZE],
                       sphinx_mark_t mark, uint8_t value[SPHINX_TICKET_SIZE])
{
    uint8_t input[HEAD + SPHINX_MARK_SIZE];
    uint8_t share[SPHINX_TICKET_SIZE];

    sphinx_mark_write(mark, input + HEAD);
    int res = _mac(round, key, PURPOSE_TICKET, input, SPHINX_MARK_SIZE, share);
    if (res == 0) {
        sphinx_xor(value, share, sizeof(share));
    }
    sphinx_wipe(share, sizeof(share));
    return res;
}

bool sphinx_ticket_check(const sphinx_round_t *round, const sphinx_mix_keys_t *mix_keys,
                         const sphinx_ticket_t *ticket)
{
    uint8_t rest[SPHINX_TICKET_SIZE];
    int res = 0;

    memcpy(rest, ticket->value, sizeof(rest));
    for (unsigned place = 0; res == 0 && place < round->mixes; place++) {
        res = sphinx_ticket_sign(round, mix_keys->of[place], ticket->mark, rest);
    }
    bool good = res == 0 && sphinx_is_zero(rest, sizeof(rest));
    sphinx_wipe(rest, sizeof(rest));
    return good;
}
