/*
 * The rules for each family, in nft syntax:
 *
 *   prerouting: tcp dport != 53 daddr != { LOOPBACK, SOURCE } tproxy to SOURCE:1
 *   output:     udp dport != 53 daddr != { LOOPBACK, SOURCE } drop
 *
 * Port 53 is left to the wildcard DNS sockets. A drop on output makes send() fail at once, so a
 * QUIC client falls back to TCP without waiting.
 *
 * These rules record how the loopback answered each SYN, for refused_ports.h:
 *
 *   prerouting: tcp flags == syn|ack daddr LOOPBACK add @answers { tcp sport . tcp flags }
 *   prerouting: tcp flags == rst|ack tcp sequence 0 add @answers { tcp sport . tcp flags }
 */
#include "router/capture.h"

#include "common/buffer.h"
#include "router/netlink.h"
#include "router/refused_ports.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <netinet/tcp.h>

enum { PORT_OFFSET = 2 }; /* of the destination port, in TCP and UDP alike */
enum { SOURCE_PORT_OFFSET = 0, SEQUENCE_OFFSET = 4, FLAGS_OFFSET = 13 }; /* in TCP */

static const char TABLE[] = REFUSED_PORTS_TABLE;
static const char CAPTURE_CHAIN[] = "capture";
static const char UDP_CHAIN[] = "udp";

struct expression {
    struct nlattr *element;
    struct nlattr *data;
};

static struct expression begin_expression(struct nl_msg *rule, const char *name)
{
    struct nlattr *element = netlink_nest(rule, NFTA_LIST_ELEM);
    netlink_put_string(rule, NFTA_EXPR_NAME, name);
    return (struct expression){element, netlink_nest(rule, NFTA_EXPR_DATA)};
}

static void end_expression(struct nl_msg *rule, struct expression expression)
{
    nla_nest_end(rule, expression.data);
    nla_nest_end(rule, expression.element);
}

static void put_value(struct nl_msg *rule, int type, const void *bytes, size_t length)
{
    struct nlattr *nest = netlink_nest(rule, type);
    netlink_put(rule, NFTA_DATA_VALUE, bytes, length);
    nla_nest_end(rule, nest);
}

static void compare(struct nl_msg *rule, enum nft_cmp_ops operation, const void *bytes,
                    size_t length)
{
    const struct expression expression = begin_expression(rule, "cmp");
    netlink_put_be32(rule, NFTA_CMP_SREG, NFT_REG_1);
    netlink_put_be32(rule, NFTA_CMP_OP, operation);
    put_value(rule, NFTA_CMP_DATA, bytes, length);
    end_expression(rule, expression);
}

static void require_meta(struct nl_msg *rule, enum nft_meta_keys key, uint8_t value)
{
    const struct expression expression = begin_expression(rule, "meta");
    netlink_put_be32(rule, NFTA_META_KEY, key);
    netlink_put_be32(rule, NFTA_META_DREG, NFT_REG_1);
    end_expression(rule, expression);
    compare(rule, NFT_CMP_EQ, &value, sizeof value);
}

static void load_field(struct nl_msg *rule, enum nft_registers target,
                       enum nft_payload_bases header, uint32_t offset, uint32_t length)
{
    const struct expression expression = begin_expression(rule, "payload");
    netlink_put_be32(rule, NFTA_PAYLOAD_DREG, target);
    netlink_put_be32(rule, NFTA_PAYLOAD_BASE, header);
    netlink_put_be32(rule, NFTA_PAYLOAD_OFFSET, offset);
    netlink_put_be32(rule, NFTA_PAYLOAD_LEN, length);
    end_expression(rule, expression);
}

static void exclude_field(struct nl_msg *rule, enum nft_payload_bases header, uint32_t offset,
                          const void *bytes, uint32_t length)
{
    load_field(rule, NFT_REG_1, header, offset, length);
    compare(rule, NFT_CMP_NEQ, bytes, length);
}

static void require_field(struct nl_msg *rule, enum nft_payload_bases header, uint32_t offset,
                          const void *bytes, uint32_t length)
{
    load_field(rule, NFT_REG_1, header, offset, length);
    compare(rule, NFT_CMP_EQ, bytes, length);
}

static void match_outbound(struct nl_msg *rule, const struct family *family, uint8_t protocol)
{
    const uint16_t dns_port = htons(FAMILY_DNS_PORT);
    require_meta(rule, NFT_META_L4PROTO, protocol);
    require_meta(rule, NFT_META_NFPROTO, family->number);
    exclude_field(rule, NFT_PAYLOAD_NETWORK_HEADER, family->destination_offset, family->loopback,
                  family->loopback_prefix_size);
    exclude_field(rule, NFT_PAYLOAD_NETWORK_HEADER, family->destination_offset, family->source,
                  family->address_size);
    exclude_field(rule, NFT_PAYLOAD_TRANSPORT_HEADER, PORT_OFFSET, &dns_port, sizeof dns_port);
}

static void load_register(struct nl_msg *rule, enum nft_registers target, const void *bytes,
                          size_t length)
{
    const struct expression expression = begin_expression(rule, "immediate");
    netlink_put_be32(rule, NFTA_IMMEDIATE_DREG, target);
    put_value(rule, NFTA_IMMEDIATE_DATA, bytes, length);
    end_expression(rule, expression);
}

static void tproxy_to_listener(struct nl_msg *rule, const struct family *family)
{
    const uint16_t port = htons(FAMILY_CAPTURE_PORT);
    load_register(rule, NFT_REG_1, family->source, family->address_size);
    load_register(rule, NFT_REG_2, &port, sizeof port);
    const struct expression expression = begin_expression(rule, "tproxy");
    netlink_put_be32(rule, NFTA_TPROXY_FAMILY, family->number);
    netlink_put_be32(rule, NFTA_TPROXY_REG_ADDR, NFT_REG_1);
    netlink_put_be32(rule, NFTA_TPROXY_REG_PORT, NFT_REG_2);
    end_expression(rule, expression);
}

static void drop(struct nl_msg *rule)
{
    const struct expression expression = begin_expression(rule, "immediate");
    netlink_put_be32(rule, NFTA_IMMEDIATE_DREG, NFT_REG_VERDICT);
    struct nlattr *data = netlink_nest(rule, NFTA_IMMEDIATE_DATA);
    struct nlattr *verdict = netlink_nest(rule, NFTA_DATA_VERDICT);
    netlink_put_be32(rule, NFTA_VERDICT_CODE, NF_DROP);
    nla_nest_end(rule, verdict);
    nla_nest_end(rule, data);
    end_expression(rule, expression);
}

static void append(struct buffer *batch, struct nl_msg *message)
{
    const struct nlmsghdr *header = nlmsg_hdr(message);
    buffer_add(batch, header, NLMSG_ALIGN(header->nlmsg_len));
    nlmsg_free(message);
}

static void append_marker(struct buffer *batch, int type)
{
    struct nfgenmsg header = {.res_id = htons(NFNL_SUBSYS_NFTABLES)};
    append(batch, netlink_request(type, 0, &header, sizeof header));
}

static struct nl_msg *new_object(enum nf_tables_msg_types type, int flags)
{
    struct nfgenmsg header = {.nfgen_family = NFPROTO_INET};
    return netlink_request(NFNL_SUBSYS_NFTABLES << 8 | (int)type, NLM_F_CREATE | flags, &header,
                           sizeof header);
}

static void append_chain(struct buffer *batch, const char *name, enum nf_inet_hooks hook)
{
    struct nl_msg *chain = new_object(NFT_MSG_NEWCHAIN, 0);
    netlink_put_string(chain, NFTA_CHAIN_TABLE, TABLE);
    netlink_put_string(chain, NFTA_CHAIN_NAME, name);
    struct nlattr *nest = netlink_nest(chain, NFTA_CHAIN_HOOK);
    netlink_put_be32(chain, NFTA_HOOK_HOOKNUM, hook);
    netlink_put_be32(chain, NFTA_HOOK_PRIORITY, 0);
    nla_nest_end(chain, nest);
    append(batch, chain);
}

static void append_answer_set(struct buffer *batch)
{
    struct nl_msg *set = new_object(NFT_MSG_NEWSET, 0);
    netlink_put_string(set, NFTA_SET_TABLE, TABLE);
    netlink_put_string(set, NFTA_SET_NAME, REFUSED_PORTS_SET);
    netlink_put_be32(set, NFTA_SET_ID, 1);
    netlink_put_be32(set, NFTA_SET_FLAGS, NFT_SET_EVAL);
    netlink_put_be32(set, NFTA_SET_KEY_LEN, sizeof(struct refused_ports_key));
    struct nlattr *description = netlink_nest(set, NFTA_SET_DESC);
    netlink_put_be32(set, NFTA_SET_DESC_SIZE, REFUSED_PORTS_MAX);
    nla_nest_end(set, description);
    append(batch, set);
}

static void record_answer(struct nl_msg *rule)
{
    load_field(rule, NFT_REG32_00, NFT_PAYLOAD_TRANSPORT_HEADER, SOURCE_PORT_OFFSET,
               sizeof(uint16_t));
    load_field(rule, NFT_REG32_01, NFT_PAYLOAD_TRANSPORT_HEADER, FLAGS_OFFSET, sizeof(uint8_t));
    const struct expression expression = begin_expression(rule, "dynset");
    netlink_put_string(rule, NFTA_DYNSET_SET_NAME, REFUSED_PORTS_SET);
    netlink_put_be32(rule, NFTA_DYNSET_OP, NFT_DYNSET_OP_ADD);
    netlink_put_be32(rule, NFTA_DYNSET_SREG_KEY, NFT_REG32_00);
    end_expression(rule, expression);
}

/* Records the acceptances on one family's loopback or, with no `family`, all refusals. */
static void append_answer_rule(struct buffer *batch, const struct family *family)
{
    struct nl_msg *rule = new_object(NFT_MSG_NEWRULE, NLM_F_APPEND);
    netlink_put_string(rule, NFTA_RULE_TABLE, TABLE);
    netlink_put_string(rule, NFTA_RULE_CHAIN, CAPTURE_CHAIN);
    struct nlattr *expressions = netlink_nest(rule, NFTA_RULE_EXPRESSIONS);
    /* The flags come first, as they rule out nearly every packet. */
    const uint8_t flags = TH_ACK | (family ? TH_SYN : TH_RST);
    require_field(rule, NFT_PAYLOAD_TRANSPORT_HEADER, FLAGS_OFFSET, &flags, sizeof flags);
    require_meta(rule, NFT_META_L4PROTO, IPPROTO_TCP);
    if (family) {
        require_meta(rule, NFT_META_NFPROTO, family->number);
        require_field(rule, NFT_PAYLOAD_NETWORK_HEADER, family->destination_offset,
                      family->loopback, family->loopback_prefix_size);
    } else {
        require_field(rule, NFT_PAYLOAD_TRANSPORT_HEADER, SEQUENCE_OFFSET, &(uint32_t){0},
                      sizeof(uint32_t));
    }
    record_answer(rule);
    nla_nest_end(rule, expressions);
    append(batch, rule);
}

static void append_rule(struct buffer *batch, const struct family *family, uint8_t protocol,
                        int flags)
{
    const bool tcp = protocol == IPPROTO_TCP;
    struct nl_msg *rule = new_object(NFT_MSG_NEWRULE, NLM_F_APPEND | flags);
    netlink_put_string(rule, NFTA_RULE_TABLE, TABLE);
    netlink_put_string(rule, NFTA_RULE_CHAIN, tcp ? CAPTURE_CHAIN : UDP_CHAIN);
    struct nlattr *expressions = netlink_nest(rule, NFTA_RULE_EXPRESSIONS);
    match_outbound(rule, family, protocol);
    if (tcp)
        tproxy_to_listener(rule, family);
    else
        drop(rule);
    nla_nest_end(rule, expressions);
    append(batch, rule);
}

bool capture_install(const struct family *const *families, size_t count, int *netfilter)
{
    *netfilter = -1;
    AUTO_NETLINK struct nl_sock *socket = netlink_open(NETLINK_NETFILTER);
    if (!socket)
        return false;

    AUTO_BUFFER struct buffer batch = {0};
    append_marker(&batch, NFNL_MSG_BATCH_BEGIN);
    struct nl_msg *table = new_object(NFT_MSG_NEWTABLE, 0);
    netlink_put_string(table, NFTA_TABLE_NAME, TABLE);
    append(&batch, table);
    append_chain(&batch, CAPTURE_CHAIN, NF_INET_PRE_ROUTING);
    append_chain(&batch, UDP_CHAIN, NF_INET_LOCAL_OUT);
    append_answer_set(&batch);
    append_answer_rule(&batch, NULL);
    for (size_t i = 0; i < count; i++)
        append_answer_rule(&batch, families[i]);
    /* Only the last rule asks for an acknowledgement, so any error arrives first. */
    for (size_t i = 0; i < count; i++) {
        append_rule(&batch, families[i], IPPROTO_TCP, 0);
        append_rule(&batch, families[i], IPPROTO_UDP, i + 1 == count ? NLM_F_ACK : 0);
    }
    append_marker(&batch, NFNL_MSG_BATCH_END);
    if (nl_sendto(socket, batch.memory, batch.length) < 0)
        return false;
    if (nl_wait_for_ack(socket) != 0)
        return false;
    *netfilter = fcntl(nl_socket_get_fd(socket), F_DUPFD_CLOEXEC, 0);
    return true;
}
