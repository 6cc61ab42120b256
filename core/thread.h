/* Threads that work in the background. */
#pragma once

#include <pthread.h>
#include <signal.h>

/* As pthread_create, but with every signal blocked in the new thread, so that signals reach the main one. */
static inline int cairn_thread_start(pthread_t *thread, void *(*work)(void *), void *context) {
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int reason = pthread_create(thread, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return reason;
}
