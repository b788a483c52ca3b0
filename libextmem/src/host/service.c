// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../base/error.h"
#include "../base/os.h"
#include "service.h"

/* Between looks, if the system denies sending the signal or waiting for it. */
#define BLIND_NS	(10 * MSEC)

static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	LIST_HEAD(, extmem_client) clients;
	struct extmem_client *current;	/* being tended */
	bool running, stopping;
	bool exited;			/* and not joined yet */
	pthread_t thread;
	pid_t tid;			/* read without the lock; 0 unless it takes signals */
	pid_t last_tid;
	bool has_key, orphaned;		/* see follow_starter() */
	pthread_key_t key;

	/* The thread's own. */
	bool again;
	bool has_timer;
	timer_t timer;
} service = { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };

static __thread bool on_service_thread EXTMEM_EAGER_TLS;

static int signal_thread(pid_t tid, int signal)
{
	return syscall(SYS_tgkill, getpid(), tid, signal);
}

void extmem_service_lock(void)
{
	pthread_mutex_lock(&service.lock);
}

void extmem_service_unlock(void)
{
	pthread_mutex_unlock(&service.lock);
}

bool extmem_service_runs(void)
{
	return LOAD(service.tid);
}

bool extmem_service_is_caller(void)
{
	return on_service_thread;
}

void extmem_service_kick(void)
{
	pid_t tid = __atomic_load_n(&service.tid, __ATOMIC_SEQ_CST);
	int saved_errno = errno;

	if (on_service_thread)
		service.again = true;
	else if (tid)
		signal_thread(tid, EXTMEM_SIGNAL);
	errno = saved_errno;
}

/* @client has to be tended by @due. Its own tend need not say so: it returns that time. */
void extmem_service_expect(struct extmem_client *client, uint64_t due)
{
	if (on_service_thread && client == service.current)
		return;
	if (due < __atomic_load_n(&client->due, __ATOMIC_SEQ_CST))
		extmem_service_kick();
}

/* extmem_fd_adopt() has chosen the signal. */
bool extmem_service_watch_fd(int fd)
{
	struct f_owner_ex owner = { F_OWNER_TID, LOAD(service.tid) };

	return !fcntl(fd, F_SETOWN_EX, &owner) && !fcntl(fd, F_SETFL, O_NONBLOCK | O_ASYNC);
}

/* While this timer is set, the process's CPU clock is coarse for the program too. 0 clears it. */
bool extmem_service_watch_cpu(uint64_t ns)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = EXTMEM_SIGNAL };
	struct itimerspec spec = { .it_value = extmem_timespec(ns) };

	event.sigev_notify_thread_id = service.tid;
	if (!service.has_timer)
		service.has_timer = !timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &service.timer);
	return service.has_timer && !timer_settime(service.timer, 0, &spec, NULL);
}

/* Called and returns with the lock. Returns when the first client is due. */
static uint64_t tend_all(enum extmem_cause cause)
{
	struct extmem_client *client;
	uint64_t first = NEVER;

	service.again = false;
	LIST_FOREACH(client, &service.clients, link) {
		bool is_new = !client->tended;
		uint64_t due;

		if (service.stopping)
			break;
		service.current = client;
		client->tended = true;
		extmem_service_unlock();
		/* Until we know better, anything that extmem_service_expect() is told is news. */
		__atomic_store_n(&client->due, NEVER, __ATOMIC_SEQ_CST);
		due = client->tend(client, is_new ? CAUSE_START : cause);
		STORE(client->due, MAX(due, 1));
		first = MIN(first, due);
		extmem_service_lock();
		service.current = NULL;
		pthread_cond_broadcast(&service.changed);
	}
	return first;
}

static enum extmem_cause wait_until(uint64_t due)
{
	uint64_t left = minus(due, extmem_now());
	struct timespec timeout = extmem_timespec(left);
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, EXTMEM_SIGNAL);
	if (sigtimedwait(&set, NULL, due == NEVER ? NULL : &timeout) > 0)
		return CAUSE_SIGNAL;
	if (errno == EAGAIN || errno == EINTR)
		return CAUSE_TIME;
	timeout = extmem_timespec(MIN(left, BLIND_NS));
	nanosleep(&timeout, NULL);
	return CAUSE_SIGNAL;
}

/* A runtime that is shutting down can end the thread from inside a client's tend. */
static void note_exit(void *unused __attribute__((unused)))
{
	if (service.has_timer)
		timer_delete(service.timer);
	service.has_timer = false;
	extmem_service_lock();
	STORE(service.tid, 0);
	service.current = NULL;
	service.exited = true;
	pthread_cond_broadcast(&service.changed);
	extmem_service_unlock();
}

/* The folder has a link for each thread. A first thread that has ended stays, but has no "exe". */
bool extmem_service_outlives_program(unsigned int our_threads)
{
	struct stat tasks;
	char byte;

	return readlink("/proc/self/exe", &byte, 1) < 0 && errno == ENOENT &&
	       (stat("/proc/self/task", &tasks) || tasks.st_nlink <= 3 + our_threads);
}

static void serve(void)
{
	enum extmem_cause cause = CAUSE_SIGNAL;
	bool deaf = signal_thread(gettid(), 0);
	struct extmem_client *client;

	extmem_service_lock();
	service.last_tid = gettid();
	__atomic_store_n(&service.tid, service.last_tid, __ATOMIC_SEQ_CST);
	LIST_FOREACH(client, &service.clients, link)
		client->tended = false;
	while (!service.stopping) {
		uint64_t due = tend_all(cause);

		if (service.stopping)
			break;
		if (LOAD(service.orphaned) && extmem_service_outlives_program(1))
			break;
		extmem_service_unlock();
		if (LOAD(service.orphaned))
			due = MIN(due, extmem_now() + ORPHAN_NS);
		if (deaf)
			due = MIN(due, extmem_now() + BLIND_NS);
		/* A kick of its own may be for something that came before it could signal. */
		cause = service.again ? CAUSE_SIGNAL : wait_until(due);
		extmem_service_lock();
	}
	extmem_service_unlock();
}

static void *run(void *unused __attribute__((unused)))
{
	on_service_thread = true;
	pthread_setname_np(pthread_self(), "extmem");
	pthread_cleanup_push(note_exit, NULL);
	serve();
	pthread_cleanup_pop(1);
	return NULL;
}

static void starter_ended(void *unused __attribute__((unused)))
{
	STORE(service.orphaned, true);
	extmem_service_kick();
}

/*
 * A process ends with its last thread, so ours must not outlive the program's. It need not
 * look while it knows of one that lives: the first thread, or else the one that started it.
 */
static void follow_starter(void)
{
	if (service.has_key && gettid() != getpid())
		return;
	service.has_key = service.has_key || !pthread_key_create(&service.key, starter_ended);
	STORE(service.orphaned, !service.has_key || pthread_setspecific(service.key, &service));
}

/* Under the lock. */
static int start(void)
{
	int err = 0;

	if (on_service_thread)
		return 0;
	while (service.stopping)
		pthread_cond_wait(&service.changed, &service.lock);
	if (!service.running && !LIST_EMPTY(&service.clients)) {
		follow_starter();
		err = extmem_thread_start(&service.thread, run, NULL);
		service.running = !err;
		extmem_set_lack(LACK_THREAD, err);
	}
	return err;
}

/* Under the lock. */
static void stop(void)
{
	if (!service.running || service.stopping || on_service_thread)
		return;
	service.stopping = true;
	extmem_service_kick();
	while (!service.exited)
		pthread_cond_wait(&service.changed, &service.lock);
	pthread_join(service.thread, NULL);
	/* A join returns a moment before the kernel takes the thread off the process's list. */
	for (uint64_t end = extmem_now() + SEC / 10; extmem_now() < end; sched_yield())
		if (signal_thread(service.last_tid, 0))
			break;
	service.running = false;
	service.stopping = false;
	service.exited = false;
	pthread_cond_broadcast(&service.changed);
}

int extmem_service_start(void)
{
	int err;

	extmem_service_lock();
	err = start();
	extmem_service_unlock();
	return err;
}

void extmem_service_stop(void)
{
	extmem_service_lock();
	stop();
	extmem_service_unlock();
}

int extmem_service_add(struct extmem_client *client)
{
	int err;

	extmem_service_lock();
	if (!client->listed)
		LIST_INSERT_HEAD(&service.clients, client, link);
	client->listed = true;
	client->tended = false;
	extmem_service_kick();
	err = start();
	extmem_service_unlock();
	return err;
}

void extmem_service_remove(struct extmem_client *client)
{
	extmem_service_lock();
	while (service.current == client)
		pthread_cond_wait(&service.changed, &service.lock);
	if (client->listed)
		LIST_REMOVE(client, link);
	client->listed = false;
	if (LIST_EMPTY(&service.clients))
		stop();
	extmem_service_unlock();
}

/* In the child, with the lock held. Most children only exec, so the thread waits to be asked. */
void extmem_service_forked(void)
{
	pthread_cond_init(&service.changed, NULL);
	service.current = NULL;
	service.running = false;
	service.stopping = false;
	service.exited = false;
	service.has_timer = false;
	STORE(service.tid, 0);
}
