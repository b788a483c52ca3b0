# SPDX-License-Identifier: GPL-2.0-only
"""Virtual machines. A thread that outruns the finalizers waits for them, but never for ever."""

import pytest
from drivers import BUILD, Driver
from subject import BLOCKS, BOUND_MIB, Subject

pytestmark = pytest.mark.needs("hold")
BUDGET_MIB = 48
BUDGET = f"{BUDGET_MIB}m"
# An allocator in front of the preload hides malloc() from it, so extmem collects but cannot hold.
HIDING_MALLOC = f"libjemalloc.so.2 {BUILD}/lib/libextmem-preload.so"


def excess_with_slow_finalizers(subject: Subject, blocks: int) -> int:
    subject.do("linger")
    return subject.excess("threads", 4, blocks)


def test_control_slow_finalizers_fall_behind_threads_that_are_not_held(driver: Driver) -> None:
    with Subject(driver, "plain", LD_PRELOAD=HIDING_MALLOC, EXTMEM_BUDGET=BUDGET) as subject:
        assert excess_with_slow_finalizers(subject, BLOCKS // 2) > 3 * BOUND_MIB
        assert subject.count("requests")


def test_threads_wait_near_a_budget(driver: Driver) -> None:
    with Subject(driver, "run", EXTMEM_BUDGET=BUDGET) as subject:
        assert excess_with_slow_finalizers(subject, BLOCKS // 4) < 2 * BUDGET_MIB


def test_threads_wait_well_past_the_headroom(subject: Subject) -> None:
    assert excess_with_slow_finalizers(subject, BLOCKS // 2) < 3 * BOUND_MIB


def test_a_thread_goes_on_if_a_finalizer_needs_its_lock(driver: Driver) -> None:
    with Subject(driver, "run", EXTMEM_BUDGET=BUDGET) as subject:
        subject.do("churn", 4)
        assert subject.do("hoard", BLOCKS // 2).freed >= BLOCKS // 2
        subject.assert_answers()


def test_a_growing_heap_is_not_taken_for_garbage_and_hides_none(subject: Subject) -> None:
    subject.do("keep", 300)
    subject.do("turn")
    assert subject.count("requests") == 0
    assert subject.excess("churn", 2 * BLOCKS) < 3 * BOUND_MIB


def test_an_allocator_that_maps_its_own_memory_is_bounded(driver: Driver) -> None:
    with Subject(driver, "plain", LD_PRELOAD=HIDING_MALLOC) as subject:
        assert subject.excess("churn", 2 * BLOCKS) < 2.5 * BOUND_MIB


def test_its_heap_has_its_name(subject: Subject, driver: Driver) -> None:
    subject.assert_answers()
    assert [heap["name"] for heap in subject.heaps()] == [driver.name]
