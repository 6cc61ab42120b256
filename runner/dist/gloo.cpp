extern "C" {
#include "runner/dist/gloo.h"
}

#include <cstring>
#include <stdexcept>

#include <gloo/allreduce.h>
#include <gloo/broadcast.h>
#include <gloo/context.h>
#include <gloo/math.h>
#include <gloo/transport/context.h>
#include <gloo/transport/tcp/device.h>

namespace {

/* Gloo's own time-out can name no rank, and would count the time that a whole run is suspended. */
constexpr std::chrono::hours no_limit{24 * 365};

/* Gloo's collectives have slots with a prefix in the top byte. */
constexpr uint64_t hand_in_slot = 1;

struct card {
    uint64_t bytes;
    char address[CAIRN_GLOO_CARD_BYTES - sizeof bytes];
};
static_assert(sizeof(card::address) >= gloo::transport::Address::kMaxByteSize, "a card holds an address");

/* It connects pair by pair, since Gloo's versions differ in what their rendezvous wants of a store. */
class mesh : public gloo::Context {
  public:
    mesh(int own_rank, int ranks, const gloo::transport::tcp::attr &where) : gloo::Context(own_rank, ranks) {
        setTimeout(no_limit);
        device_ = gloo::transport::tcp::CreateDevice(where);
        transportContext_ = device_->createContext(rank, size);
        transportContext_->setTimeout(no_limit);
    }

    card listen_for(int peer) {
        std::vector<char> address = transportContext_->createPair(peer)->address().bytes();
        card made = {address.size(), {}};
        std::copy(address.begin(), address.end(), made.address);
        return made;
    }
};

template <typename Work> bool attempt(cairn_error *error, Work work) {
    try {
        work();
        return true;
    } catch (const std::exception &exception) {
        return cairn_fail(error, "Gloo: %s", exception.what());
    }
}

template <typename Number> void sum(const std::shared_ptr<mesh> &context, void *data, int64_t count) {
    gloo::AllreduceOptions options(context);
    options.setOutput(static_cast<Number *>(data), static_cast<size_t>(count));
    options.setReduceFunction(static_cast<void (*)(void *, const void *, const void *, size_t)>(gloo::sum<Number>));
    gloo::allreduce(options);
}

} // namespace

struct cairn_gloo {
    std::shared_ptr<mesh> context;
};

cairn_gloo *cairn_gloo_open(int rank, int size, const char *interface, const char *address, char *cards,
                            cairn_error *error) {
    cairn_gloo *opened = nullptr;
    attempt(error, [&] {
        gloo::transport::tcp::attr where;
        (interface ? where.iface : where.hostname) = interface ? interface : address;
        auto context = std::make_shared<mesh>(rank, size, where);
        for (int peer = 0; peer < size; peer++) {
            card made = peer == rank ? card{} : context->listen_for(peer);
            std::memcpy(cards + peer * sizeof made, &made, sizeof made);
        }
        opened = new cairn_gloo{context};
    });
    return opened;
}

bool cairn_gloo_connect(cairn_gloo *gloo, const char *cards, cairn_error *error) {
    return attempt(error, [&] {
        for (int peer = 0; peer < gloo->context->size; peer++) {
            card given;
            std::memcpy(&given, cards + peer * sizeof given, sizeof given);
            const char *end = given.address + std::min<uint64_t>(given.bytes, sizeof given.address);
            if (peer != gloo->context->rank)
                gloo->context->getPair(peer)->connect(std::vector<char>(std::cbegin(given.address), end));
        }
    });
}

bool cairn_gloo_sum(cairn_gloo *gloo, void *data, int64_t count, cairn_sum_type type, cairn_error *error) {
    /* Unsigned, so that a partial sum may wrap around. */
    auto *typed = type == CAIRN_SUM_F32 ? sum<float> : type == CAIRN_SUM_F64 ? sum<double> : sum<uint64_t>;
    return !count || attempt(error, [&] { typed(gloo->context, data, count); });
}

bool cairn_gloo_broadcast(cairn_gloo *gloo, void *data, size_t bytes, cairn_error *error) {
    return !bytes || attempt(error, [&] {
        gloo::BroadcastOptions options(gloo->context);
        options.setOutput(static_cast<char *>(data), bytes);
        options.setRoot(0);
        gloo::broadcast(options);
    });
}

bool cairn_gloo_hand_in(cairn_gloo *gloo, int from, void *data, size_t bytes, cairn_error *error) {
    return !bytes || attempt(error, [&] {
        auto buffer = gloo->context->createUnboundBuffer(data, bytes);
        if (gloo->context->rank == from) {
            buffer->send(0, hand_in_slot);
            buffer->waitSend();
        } else {
            buffer->recv(from, hand_in_slot);
            buffer->waitRecv();
        }
    });
}

/* A wait that times out closes every pair and fails all that waits on them. Closing a pair alone wakes nobody. */
void cairn_gloo_abort(cairn_gloo *gloo) {
    cairn_error timed_out = {};
    char nothing = 0;
    attempt(&timed_out,
            [&] { gloo->context->createUnboundBuffer(&nothing, 1)->waitRecv(std::chrono::milliseconds(1)); });
}

void cairn_gloo_close(cairn_gloo *gloo) {
    delete gloo;
}
