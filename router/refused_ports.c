#include "router/refused_ports.h"

#include "router/netlink.h"

#include <arpa/inet.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <netinet/tcp.h>
#include <string.h>

/* The kernel fills no part of a dump beyond this size. */
enum { MAX_REPLY_SIZE = 32 * 1024 };

struct answers {
    struct refused_ports *refused;
    struct refused_ports accepted;
};

static bool request_dump(int netfilter)
{
    struct nfgenmsg family = {.nfgen_family = NFPROTO_INET};
    struct nl_msg *request = netlink_request(NFNL_SUBSYS_NFTABLES << 8 | NFT_MSG_GETSETELEM,
                                             NLM_F_DUMP, &family, sizeof family);
    netlink_put_string(request, NFTA_SET_ELEM_LIST_TABLE, REFUSED_PORTS_TABLE);
    netlink_put_string(request, NFTA_SET_ELEM_LIST_SET, REFUSED_PORTS_SET);
    const struct nlmsghdr *header = nlmsg_hdr(request);
    const bool sent = send(netfilter, header, header->nlmsg_len, 0) >= 0;
    nlmsg_free(request);
    return sent;
}

static struct nlattr *find_nested(const struct nlattr *parent, int type)
{
    return parent ? nla_find(nla_data(parent), nla_len(parent), type) : NULL;
}

static void add_element(const struct nlattr *element, struct answers *answers)
{
    const struct nlattr *value =
        find_nested(find_nested(element, NFTA_SET_ELEM_KEY), NFTA_DATA_VALUE);
    struct refused_ports_key key;
    if (!value || nla_len(value) != sizeof key)
        return;
    memcpy(&key, nla_data(value), sizeof key);
    struct refused_ports *list = key.tcp_flags & TH_RST ? answers->refused : &answers->accepted;
    if (list->count < REFUSED_PORTS_MAX)
        list->items[list->count++] = ntohs(key.port);
}

/* Returns whether more of the dump follows. */
static bool read_part(int netfilter, struct answers *answers)
{
    _Alignas(struct nlmsghdr) char bytes[MAX_REPLY_SIZE];
    int left = (int)recv(netfilter, bytes, sizeof bytes, MSG_DONTWAIT);
    if (left <= 0)
        return false;
    for (struct nlmsghdr *message = (void *)bytes; nlmsg_ok(message, left);
         message = nlmsg_next(message, &left)) {
        if (message->nlmsg_type < NLMSG_MIN_TYPE) /* the end, or an error */
            return false;
        const struct nlattr *elements =
            nlmsg_find_attr(message, sizeof(struct nfgenmsg), NFTA_SET_ELEM_LIST_ELEMENTS);
        if (!elements)
            continue;
        const struct nlattr *element;
        int rest;
        nla_for_each_nested(element, elements, rest) add_element(element, answers);
    }
    return true;
}

void refused_ports_read(int netfilter, struct refused_ports *out)
{
    out->count = 0;
    if (!request_dump(netfilter))
        return;
    struct answers answers = {.refused = out};
    while (read_part(netfilter, &answers))
        continue;
    for (size_t i = 0; i < answers.accepted.count; i++)
        refused_ports_remove(out, answers.accepted.items[i]);
}

bool refused_ports_remove(struct refused_ports *ports, uint16_t port)
{
    for (size_t i = 0; i < ports->count; i++) {
        if (ports->items[i] == port) {
            ports->items[i] = ports->items[--ports->count];
            return true;
        }
    }
    return false;
}
