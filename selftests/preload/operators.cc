// SPDX-License-Identifier: GPL-2.0-only
// C++ under the preload. "call" runs these, with libstdc++ there from its start or loaded late.
#include <cstdio>
#include <cstdlib>
#include <new>
#include <vector>

#include <dlfcn.h>

extern "C" {
#include <extmem/preload.h>
}

#define CHECK(condition) \
	((condition) ? (void)0 : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(1)))

static const std::align_val_t align{4096};
static const int64_t mib = 1 << 20;
static volatile size_t huge = SIZE_MAX / 4;
static int handled;

static int64_t live()
{
	return static_cast<struct extmem_preload *>(dlsym(RTLD_DEFAULT, EXTMEM_PRELOAD_SYMBOL))->live;
}

template <typename New, typename Delete> static void counts_once(New make, Delete drop)
{
	for (size_t size : {4096, 1 << 20}) {
		std::vector<void *> blocks(16 * mib / size);
		int64_t before = live();

		for (void *&block : blocks)
			block = make(size);
		CHECK(std::llabs(live() - before - 16 * mib) <= mib / 2);
		for (void *block : blocks)
			drop(block, size);
		CHECK(std::llabs(live() - before) <= mib / 4);
	}
}

#define COUNTS_ONCE(make, drop) \
	counts_once([](size_t n) { return operator make; }, \
		    [](void *p, [[maybe_unused]] size_t n) { operator drop; })

static void give_up_at_the_third_call()
{
	if (++handled == 3)
		std::set_new_handler(nullptr);
}

template <typename New> static void fails_properly(New make, bool throws)
{
	bool thrown = false;

	handled = 0;
	std::set_new_handler(give_up_at_the_third_call);
	try {
		CHECK(!make());
	} catch (const std::bad_alloc &) {
		thrown = true;
	}
	CHECK(thrown == throws);
	CHECK(handled == 3);
}

extern "C" void check_counting()
{
	COUNTS_ONCE(new(n), delete(p));
	COUNTS_ONCE(new(n), delete(p, n));
	COUNTS_ONCE(new(n, std::nothrow), delete(p, std::nothrow));
	COUNTS_ONCE(new(n, align), delete(p, align));
	COUNTS_ONCE(new(n, align), delete(p, n, align));
	COUNTS_ONCE(new(n, align, std::nothrow), delete(p, align, std::nothrow));
	COUNTS_ONCE(new[](n), delete[](p));
	COUNTS_ONCE(new[](n), delete[](p, n));
	COUNTS_ONCE(new[](n, std::nothrow), delete[](p, std::nothrow));
	COUNTS_ONCE(new[](n, align), delete[](p, align));
	COUNTS_ONCE(new[](n, align), delete[](p, n, align));
	COUNTS_ONCE(new[](n, align, std::nothrow), delete[](p, align, std::nothrow));
	CHECK(reinterpret_cast<uintptr_t>(operator new(1, align)) % 4096 == 0);
}

extern "C" void check_failing()
{
	fails_properly([] { return operator new(huge); }, true);
	fails_properly([] { return operator new[](huge); }, true);
	fails_properly([] { return operator new(huge, align); }, true);
	fails_properly([] { return operator new(huge, std::nothrow); }, false);
	fails_properly([] { return operator new[](huge, align, std::nothrow); }, false);
}
