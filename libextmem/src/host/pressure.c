// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "../base/base64.h"
#include "../base/error.h"
#include "../base/settings.h"
#include "pressure.h"

static int connect_to(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd;

	if (strlen(path) >= sizeof(address.sun_path)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	strcpy(address.sun_path, path);
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd >= 0 && connect(fd, (void *)&address, sizeof(address))) {
		close(fd);
		return -1;
	}
	return fd;
}

static bool open_source(struct extmem_fd *source, const char *path, bool is_socket,
			const void *data, int len)
{
	int fd = extmem_fd_adopt(source, is_socket ? connect_to(path) :
				 open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));

	if (fd < 0 || !len)
		return fd >= 0;
	return (is_socket ? send(fd, data, len, MSG_NOSIGNAL) : write(fd, data, len)) == len;
}

/* systemd's protocol: what to open, and what to write to it first. Returns NULL, or why not. */
static const char *open_sources(struct extmem_pressure *pressure)
{
	const char *path = extmem_settings.pressure_watch;
	unsigned char data[256];
	int len = extmem_base64_decode(extmem_settings.pressure_write, data, sizeof(data));
	struct stat st;

	if (len < 0)
		return "MEMORY_PRESSURE_WRITE is not Base64";
	if (*path != '/')
		return "the path is not absolute";
	if (stat(path, &st))
		return strerror(errno);
	STORE(pressure->is_psi, S_ISREG(st.st_mode));
	/* The kernel fires the newest trigger first, so the witness knows before we are woken. */
	if (!open_source(&pressure->source, path, S_ISSOCK(st.st_mode), data, len) ||
	    (pressure->is_psi && !open_source(&pressure->witness, path, false, data, len)))
		return strerror(errno);
	return NULL;
}

void extmem_pressure_close(struct extmem_pressure *pressure)
{
	extmem_fd_close(&pressure->source);
	extmem_fd_close(&pressure->witness);
}

void extmem_pressure_start(struct extmem_pressure *pressure)
{
	const char *path = extmem_settings.pressure_watch, *why;
	static bool refused;

	pressure->wanted = path && !extmem_only_counting();
	why = pressure->wanted ? open_sources(pressure) : NULL;
	if (!why)
		return;
	pressure->wanted = false;
	extmem_pressure_close(pressure);
	if (!__atomic_exchange_n(&refused, true, __ATOMIC_RELAXED))
		extmem_log("MEMORY_PRESSURE_WATCH=%s is ignored: %s", path, why);
}

bool extmem_pressure_fired(struct extmem_pressure *pressure)
{
	struct pollfd witness = { .events = POLLPRI };
	bool fired = false;
	char data[256];

	if (pressure->wanted && (extmem_fd_get(&pressure->source) < 0 ||
				 (pressure->is_psi && extmem_fd_get(&pressure->witness) < 0))) {
		extmem_pressure_close(pressure);
		/* If this fails, it is tried again the next time. */
		if (open_sources(pressure))
			extmem_pressure_close(pressure);
	}
	if (!pressure->source.open)
		return false;
	if (!pressure->is_psi) {
		struct pollfd source = { .fd = pressure->source.fd, .events = POLLIN };

		/* Even a read of an empty FIFO signals its writers, and we are one. */
		while (poll(&source, 1, 0) > 0 && read(source.fd, data, sizeof(data)) > 0)
			fired = true;
		return fired;
	}
	witness.fd = pressure->witness.fd;
	return poll(&witness, 1, 0) > 0 && (witness.revents & (POLLPRI | POLLERR)) == POLLPRI;
}
