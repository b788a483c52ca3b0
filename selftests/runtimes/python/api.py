# SPDX-License-Identifier: GPL-2.0-only
import asyncio
import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from unittest import TestCase

from cases import Cycle, eventually, run

MIB = 2**20
raises = TestCase().assertRaisesRegex

# A source of requests that needs no module. It must be there before the heap is.
with tempfile.TemporaryDirectory() as folder:
    if __name__ == "__main__":
        os.mkfifo(f"{folder}/fifo")
        os.environ["MEMORY_PRESSURE_WATCH"] = f"{folder}/fifo"
        requests = os.open(f"{folder}/fifo", os.O_RDWR)
    import extmem
    os.environ.pop("MEMORY_PRESSURE_WATCH", None)


def stream(frames=1000):
    for _ in range(frames):
        extmem.set_size(Cycle(), MIB)
    return extmem.stats()


def on_threads(work, count=4):
    together = threading.Barrier(count)
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda _: (together.wait(), work()), range(count)))


def test_a_size_is_set_replaced_and_cleared():
    class Image(list):
        pass

    image, other = Image(), Cycle()
    extmem.set_size(image, 100)
    extmem.set_size(image, 60)
    extmem.set_size(other, bytes=7, type="thing")
    assert extmem.get_size(image) + extmem.get_size(object()) == 60
    assert extmem.stats()["types"] == {"Image": {"bytes": 60, "objects": 1},
                                       "thing": {"bytes": 7, "objects": 1}}
    extmem.set_size(other, 0)
    del image
    assert extmem.stats()["bytes"] == 0


def test_each_of_many_objects_has_its_own_size():
    things = {i: Cycle() for i in range(1, 20000)}
    for i, thing in things.items():
        extmem.set_size(thing, i % 100 + 1)
    things = {i: thing for i, thing in things.items() if i % 2}
    gc.collect()
    assert all(extmem.get_size(thing) == i % 100 + 1 for i, thing in things.items())
    assert extmem.stats()["bytes"] == sum(i % 100 + 1 for i in things)


def test_a_wrong_argument_raises_and_changes_nothing():
    thing = Cycle()
    extmem.set_size(thing, 5)
    raises(ValueError, "negative", extmem.set_size, thing, -1)
    raises(ValueError, "negative", extmem.set_size, thing, -2**80)
    raises(TypeError, "missing required argument 'bytes'", extmem.set_size, thing)
    raises(TypeError, "'kind'", lambda: extmem.set_size(thing, 1, kind="x"))
    raises(TypeError, "integer", extmem.set_size, thing, 1.5)
    raises(OverflowError, "64 TiB", extmem.set_size, thing, 2**80)
    raises(ValueError, "31 bytes", extmem.set_size, thing, 1, "x" * 32)
    raises(TypeError, "'list' object cannot carry a size.*weak references", extmem.set_size, [], 1)
    assert extmem.get_size(thing) == 5


def test_many_classes_leave_room_for_named_types():
    things = [type(f"Class{i}", (), {})() for i in range(100)]
    for thing in things:
        extmem.set_size(thing, 1)
    extmem.set_size(things[0], 1, "named")
    assert extmem.stats()["bytes"] == 100


def test_objects_that_die_promptly_bring_no_collection():
    for _ in range(1000):
        extmem.set_size(set(), MIB)
    assert extmem.stats()["requests"] == 0


def test_threads_and_finalizers_may_set_sizes():
    class Noisy(Cycle):
        def __del__(self):
            extmem.set_size(Cycle(), MIB)
            time.sleep(0)

    def work():
        for _ in range(500):
            extmem.set_size(Noisy(), MIB)

    on_threads(work)
    assert extmem.stats()["collections"] > 0 and extmem.stats()["violations"] == 0


def test_threads_that_size_the_same_objects_lose_no_byte():
    things = [Cycle() for _ in range(5000)]

    def work():
        for size in 100, 0, 7:
            for thing in things:
                extmem.set_size(thing, size)

    on_threads(work)
    for thing in things:
        extmem.set_size(thing, 3)
    assert extmem.stats()["types"]["Cycle"] == {"bytes": 15000, "objects": 5000}
    del thing
    things.clear()
    gc.collect()
    assert extmem.stats()["bytes"] == 0


def test_reserve_waits_for_a_collection_on_another_thread():
    begun, answers = threading.Event(), []
    gc.set_threshold(10**9)
    weakref.finalize(Cycle(), lambda: (answers.append(extmem.reserve(1)), begun.set(), time.sleep(0.01)))
    thread = threading.Thread(target=extmem.reserve, args=[2**46])
    thread.start()
    assert begun.wait(20) and extmem.reserve(1) and answers == [False]
    thread.join()


def test_importing_leaves_the_gil_as_the_build_has_it():
    import binding
    assert binding and getattr(sys, "_is_gil_enabled", lambda: True)() == ("t" not in sys.abiflags)


def test_a_size_that_a_finalizer_sets_passes_to_no_other_object():
    class Late(Cycle):
        def __del__(self):
            addresses.append(id(self))
            extmem.set_size(self, 7)

    addresses = []
    for _ in range(1000):
        Late()
    gc.collect()
    heirs = [Late() for _ in range(10000)]
    assert set(addresses) & set(map(id, heirs)) and not any(map(extmem.get_size, heirs))


def test_a_busy_interpreter_answers():
    gc.set_threshold(10**9)
    collected = []
    weakref.finalize(Cycle(), collected.append, True)
    os.write(requests, b"x")
    eventually(lambda: collected, pause=0)


def test_a_sleeping_interpreter_answers():
    collected = threading.Event()
    weakref.finalize(Cycle(), collected.set)
    os.write(requests, b"x")
    assert collected.wait(20)


def test_asyncio_answers():
    async def main():
        loop, collected = asyncio.get_running_loop(), asyncio.Event()
        weakref.finalize(Cycle(), loop.call_soon_threadsafe, collected.set)
        os.write(requests, b"x")
        await asyncio.wait_for(collected.wait(), 20)

    asyncio.run(main())


def test_what_a_pressure_callback_drops_is_collected():
    cache, heard = [Cycle()], []
    extmem.set_size(cache[0], MIB)
    extmem.pressure_callbacks += [lambda *why: heard.append(why), lambda *why: cache.clear()]
    os.write(requests, b"x")
    eventually(lambda: extmem.stats()["bytes"] == 0)
    assert heard == [("systemd", "moderate")]


def test_disabled_gc_is_left_alone_unless_the_request_is_critical():
    gc.disable()
    assert stream(50)["bytes"] == 50 * MIB
    assert not extmem.reserve(2**46)
    assert extmem.stats()["bytes"] == 0 and not gc.isenabled()


def in_child(_):
    inherited = extmem.stats()["bytes"]
    return inherited, stream()["peak_bytes"]


def test_children_have_heaps_of_their_own():
    kept = Cycle()
    extmem.set_size(kept, 3 * MIB)
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(2, maxtasksperchild=1) as pool:
            for inherited, peak in pool.map(in_child, range(2), 1):
                assert inherited == 0 and 0 < peak < 160 * MIB
    assert extmem.stats()["bytes"] == 3 * MIB
    test_a_sleeping_interpreter_answers()


def test_a_forked_child_s_thread_answers():
    import binding
    if os.fork():
        assert os.wait()[1] == 0
        return
    wrapper = Cycle()
    binding.lend(wrapper)
    binding.let_go()
    eventually(lambda: extmem.get_size(wrapper))


def test_it_exits_cleanly_in_the_middle_of_things():
    program = """if True:
        import extmem, threading, time
        class Cycle: pass
        def work():
            while True:
                cycle = Cycle(); cycle.me = cycle; extmem.set_size(cycle, 2**22)
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.02)"""
    for _ in range(10):
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
        assert (done.returncode, done.stderr) == (0, b"")


def test_a_binding_charges_and_tracks_in_the_same_heap():
    import binding
    for _ in range(1000):
        binding.charge(Cycle(), MIB)
    assert extmem.stats()["peak_bytes"] < 160 * MIB
    wrapper = Cycle()
    assert binding.lend(wrapper) == 0 and extmem.get_size(wrapper) == 0
    binding.let_go()
    eventually(lambda: extmem.get_size(wrapper) == 4321)


if __name__ == "__main__":
    run(globals())
