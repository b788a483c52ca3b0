# SPDX-License-Identifier: GPL-2.0-only
"""Garbage stays bounded, and is finalized on a thread that makes it."""

import pytest
from subject import BLOCK_MIB, BLOCKS, BOUND_MIB, MIB, Subject, declared

needs = pytest.mark.needs


def test_it_declares_what_the_manual_says(driver):
    assert declared(driver) == driver.abilities.split()


def test_control_garbage_piles_up_without_extmem(driver):
    with Subject(driver, "plain") as subject:
        assert subject.excess("churn", BLOCKS) > 2 * BOUND_MIB


@needs("threads")
def test_control_the_garbage_of_threads_piles_up_without_extmem(driver):
    with Subject(driver, "plain") as subject:
        assert subject.excess("threads", 4, BLOCKS // 2) > 3 * BOUND_MIB


@needs("busy")
def test_a_busy_program_is_bounded(subject):
    subject.assert_bounded()
    assert subject.do("turn").strays == 0
    assert len(subject.heaps()) == 1
    assert subject.count("violations") == 0


def test_it_collects_young_objects_alone_only_if_it_declares_so(subject, driver):
    subject.do("generational")
    # A runtime may need its loop to turn for a young collection.
    for _ in range(BLOCKS // 4):
        subject.do("churn", 2)
    subject.do("turn")
    heap, = subject.heaps()
    assert (heap["full_collections"] < heap["collections"]) == ("young" in declared(driver))


@needs("threads")
@pytest.mark.parametrize("threads", [1, 4])
def test_threads_are_bounded_and_run_their_own_finalizers(subject, threads):
    blocks, bound = (BLOCKS, BOUND_MIB) if threads == 1 else (BLOCKS // 2, 2 * BOUND_MIB)
    assert subject.excess("threads", threads, blocks) < bound
    assert subject.expect("worked").strays == 0


@needs("threads")
def test_idle_threads_do_not_dilute_the_figure_of_a_busy_one(driver, mode):
    with Subject(driver, mode, EXTMEM_MODE="observe", SUBJECT_KEEPS="1") as subject:
        for _ in range(3):
            subject.do("background", 0)
            subject.expect("worked")
        before = int(subject.status("RssAnon"))
        subject.do("churn", BLOCKS // 2)
        # A sanitizer's shadow of the garbage is resident too.
        grown = (int(subject.status("RssAnon")) - before) * 1024
        garbage = BLOCKS // 2 * BLOCK_MIB * MIB
        subject.turn_until(lambda: max(heap["bytes"] for heap in subject.heaps()) > garbage * 0.75,
                           "one heap shows most of the garbage")
        assert subject.count("bytes") < grown * 1.25
