// SPDX-License-Identifier: GPL-2.0
/*
 * Taking turns.  See turn.h.
 *
 * A ticket is a BPF map of a certain name, and its number is the map's id.  Unlike a locked
 * file, that is the same in every namespace, and no ordinary user can hold it.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "lib/turn.h"

#define TICKET		"bpfpmu_turn"
#define POLL_MS		20
#define LONGEST_TURN_MS	30000

/* The map's id if it is a ticket, or 0. */
static __u32 ticket_number(int fd)
{
	struct bpf_map_info info;
	__u32 size = sizeof(info);

	memset(&info, 0, sizeof(info));
	return bpf_map_get_info_by_fd(fd, &info, &size) || strcmp(info.name, TICKET) ? 0 : info.id;
}

static bool wait_for_holder(__u32 id)
{
	int fd = bpf_map_get_fd_by_id(id);
	__u32 next;

	if (fd < 0)
		return true;
	id = ticket_number(fd);
	close(fd);

	/* Without opening it again, which would keep it. */
	for (int ms = 0; id && !bpf_map_get_next_id(id - 1, &next) && next == id; ms += POLL_MS) {
		if (ms >= LONGEST_TURN_MS)
			return false;
		usleep(POLL_MS * 1000);
	}
	return true;
}

bool wait_for_turn(int *ticket)
{
	bool alone = true;
	__u32 own, id = 0;

	*ticket = bpf_map_create(BPF_MAP_TYPE_ARRAY, TICKET, sizeof(__u32), 1, 1, NULL);
	own = ticket_number(*ticket);
	while (!bpf_map_get_next_id(id, &id) && id < own)
		alone &= wait_for_holder(id);
	return own && id == own && alone;
}
