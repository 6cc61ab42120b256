/* NCCL's communicators and sums. The ranks are real processes, which send their values to rank 0 over Unix sockets.
 *
 * As on a GPU, a sum whose peer is gone reports nothing and never ends, until the communicator is aborted. */
#include "tests/gpu/simulator/simulator.h"

#include <errno.h>
#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { MAX_RANKS = 16 };

struct ncclComm {
    int rank, size;
    int links[MAX_RANKS]; /* rank 0's to each of the others, and theirs to it */
    bool aborted;
};

/* What all ranks must agree on. */
typedef struct {
    int64_t count, type;
} terms;

typedef struct {
    ncclComm_t comm;
    terms terms;
    const void *from;
    void *to;
    bool broken;
} sum;

static int listener = -1;

static bool receive(int link, void *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t count = recv(link, (char *)data + done, bytes - done, 0);
        if (count <= 0 && (!count || errno != EINTR))
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool transmit(int link, const void *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t count = send(link, (const char *)data + done, bytes - done, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId) {
    if (!sim_enter(__func__))
        return ncclSystemError;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    static int count;
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "simulated-nccl-%d-%d", getpid(), count++);
    listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    sim_require(__func__, !bind(listener, (struct sockaddr *)&address, sizeof address) && !listen(listener, MAX_RANKS),
                "cannot listen");
    memcpy(uniqueId->internal, &address, sizeof address);
    return ncclSuccess;
}

typedef struct {
    int rank, size, gpu;
} member;

static void await_members(const char *call, ncclComm_t comm) {
    int gpus[MAX_RANKS] = {sim_current_gpu()};
    for (int joined = 1; joined < comm->size; joined++) {
        int link = accept(listener, NULL, NULL);
        member other;
        sim_require(call, link >= 0 && receive(link, &other, sizeof other), "a rank left");
        sim_require(call, other.size == comm->size && !comm->links[other.rank], "the ranks are numbered differently");
        for (int i = 0; i < joined; i++)
            sim_require(call, gpus[i] != other.gpu, "two ranks have the same GPU");
        gpus[joined] = other.gpu;
        comm->links[other.rank] = link;
    }
    close(listener);
    listener = -1;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank) {
    sim_forbid_in_capture(__func__);
    if (!sim_enter(__func__))
        return ncclSystemError;
    sim_require(__func__, rank >= 0 && rank < nranks && nranks <= MAX_RANKS, "rank %d of %d", rank, nranks);
    sim_require(__func__, rank || listener >= 0, "the id is not from ncclGetUniqueId, or has been used");
    ncclComm_t made = *comm = sim_create("communicator", sizeof *made);
    *made = (struct ncclComm){.rank = rank, .size = nranks};
    if (!rank) {
        await_members(__func__, made);
        return ncclSuccess;
    }
    struct sockaddr_un address;
    memcpy(&address, commId.internal, sizeof address);
    made->links[0] = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    sim_require(__func__,
                !connect(made->links[0], (struct sockaddr *)&address, sizeof address) &&
                    transmit(made->links[0], &(member){rank, nranks, sim_current_gpu()}, sizeof(member)),
                "the id is not rank 0's");
    return ncclSuccess;
}

static size_t value_bytes(int64_t type) {
    return type == ncclFloat32 ? sizeof(float) : sizeof(int64_t);
}

static void add(void *to, const void *from, terms t) {
    for (int64_t i = 0; i < t.count; i++)
        if (t.type == ncclFloat32)
            ((float *)to)[i] += ((const float *)from)[i];
        else if (t.type == ncclFloat64)
            ((double *)to)[i] += ((const double *)from)[i];
        else
            ((uint64_t *)to)[i] += ((const uint64_t *)from)[i];
}

static bool add_rank(const sum *job, int rank, void *values, size_t bytes) {
    terms theirs;
    if (!receive(job->comm->links[rank], &theirs, sizeof theirs))
        return false;
    sim_require("ncclAllReduce", theirs.count == job->terms.count && theirs.type == job->terms.type,
                "rank %d sums another count or type than rank 0", rank);
    if (!receive(job->comm->links[rank], values, bytes))
        return false;
    add(job->to, values, job->terms);
    return true;
}

static bool exchange(const sum *job, size_t bytes) {
    const int *links = job->comm->links;
    if (job->comm->rank)
        return transmit(links[0], &job->terms, sizeof job->terms) && transmit(links[0], job->to, bytes) &&
               receive(links[0], job->to, bytes);
    void *values = sim_zeroed(bytes);
    bool ok = true;
    for (int rank = 1; ok && rank < job->comm->size; rank++)
        ok = add_rank(job, rank, values, bytes);
    for (int rank = 1; ok && rank < job->comm->size; rank++)
        ok = transmit(links[rank], job->to, bytes);
    free(values);
    return ok;
}

static void run_sum(const void *data) {
    const sum *job = data;
    size_t bytes = (size_t)job->terms.count * value_bytes(job->terms.type);
    memmove(job->to, job->from, bytes);
    if (!job->comm->aborted && !sim_stuck)
        sim_stuck = !exchange(job, bytes);
    if (job->broken || job->comm->aborted || sim_stuck)
        sim_spoil((sim_range){"the result", job->to, bytes});
}

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
    if (!sim_enter(__func__))
        return ncclSystemError;
    sim_use(__func__, "communicator", comm);
    sim_require(__func__,
                op == ncclSum && (datatype == ncclFloat32 || datatype == ncclFloat64 || datatype == ncclInt64),
                "the operation or type is not simulated");
    sim_range from = {"the source", sendbuff, count * value_bytes(datatype)}, to = {"the result", recvbuff, from.bytes};
    sim_require_device(__func__, from, value_bytes(datatype));
    sim_require_device(__func__, to, value_bytes(datatype));
    if (sendbuff != recvbuff)
        sim_require_apart(__func__, from, to);
    sim_require(__func__, !sim_capturing(__func__, stream), "all ranks would have to capture it together");
    terms agreed = {(int64_t)count, datatype};
    sim_queue(__func__, stream, run_sum, &(sum){comm, agreed, sendbuff, recvbuff, sim_broken(__func__)}, sizeof(sum));
    return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError) {
    sim_use(__func__, "communicator", comm);
    *asyncError = sim_enter(__func__) ? ncclSuccess : ncclRemoteError;
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
    sim_forbid_in_capture(__func__);
    sim_destroy(__func__, "communicator", comm);
    for (int rank = 0; rank < comm->size; rank++)
        if (comm->links[rank])
            close(comm->links[rank]);
    comm->aborted = true;
    sim_stuck = false;
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result) {
    return result == ncclRemoteError ? "remote process exited or there was a network error" : "unhandled system error";
}

const char *ncclGetLastError(ncclComm_t comm) {
    (void)comm;
    return "";
}
