# SPDX-License-Identifier: GPL-2.0-only
import ctypes
import gc
import json
import threading
import weakref

import extmem
from cases import Cycle, run
from extmem import find_references

cache = []


def test_an_attribute_or_key_is_found_under_its_name_and_nothing_else_shows():
    o = {"x": {"y": {"z": {}}}}
    assert find_references(o["x"]["y"]["z"]) == {"edge: z": [o["x"]["y"]]}
    owner = Cycle()
    owner.part = set()
    extmem.set_size(owner.part, 1)
    assert find_references(owner.part) == {"edge: part": [owner]}
    assert find_references(o) == {"edge: local o": [None]}
    assert find_references(json.dumps)["edge: dumps"] == [json]


def test_getters_cells_slots_and_weak_edges_have_labels():
    def thing():
        pass

    class Slotted:
        __slots__ = ["slot"]
        size = property(thing)

        def __getattr__(self, name):
            raise AssertionError("the search ran the program's code")

    def holder():
        return thing

    slotted, weak = Slotted(), weakref.ref(thing)
    slotted.slot = thing
    found = find_references(thing)
    assert found["edge: getter"] == [Slotted.size]
    assert found["edge: closure cell thing"] == [holder]
    assert found["edge: slot"] == [slotted]
    assert found["edge: weak reference (weak)"] == [weak]


def test_rooted_leaves_out_what_only_the_thing_keeps_alive():
    thing = {"child": {}}
    thing["child"]["parent"] = thing
    assert "edge: parent" in find_references(thing)
    assert "edge: parent" not in find_references(thing, rooted=True)


def test_a_search_keeps_nothing_alive():
    gc.disable()
    thing = set()
    gone = weakref.ref(thing)
    find_references(thing)
    del thing
    assert gone() is None


def test_a_chain_of_a_million_is_fine():
    head = last = []
    for _ in range(1000000):
        head = [head]
    assert len(find_references(last)["edge: [0]"]) == 1


def test_holders_group_by_path():
    for _ in range(412):
        cache.append(Cycle())
        cache[-1].image = set()
        extmem.set_size(cache[-1].image, 1000)
    top, = extmem.holders()
    assert top[:3] == ("__main__.cache[*].image", 412, 412000), top
    assert extmem.get_size(top.example) == 1000


def test_an_item_is_found_under_its_index():
    thing = set()
    items, pair = [0, 1, thing, 3, 4, 5], (thing, 1)
    assert find_references(thing) == {"edge: local thing": [None], "edge: [2]": [items], "edge: [0]": [pair]}


def test_holders_show_what_native_code_leaked_and_no_garbage():
    gc.disable()
    for leaks in 0, 1, 1, 1:
        wrapper = Cycle()
        extmem.set_size(wrapper, 1000)
        if leaks:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(wrapper))
    del wrapper
    assert [holder[:3] for holder in extmem.holders()] == [("native code", 3, 3000)], extmem.holders()


def test_a_search_is_safe_while_threads_build_and_drop_objects():
    def work():
        while not done:
            wrapper = Cycle()
            wrapper.parts = tuple(set() for _ in range(50))
            extmem.set_size(wrapper, 10, "passing")

    done = False
    cache.append(Cycle())
    extmem.set_size(cache[0], 2**20)
    threads = [threading.Thread(target=work, daemon=True) for _ in range(2)]
    for thread in threads:
        thread.start()
    for _ in range(2):
        assert ("__main__.cache[*]", 1, 2**20) in [holder[:3] for holder in extmem.holders(0)]
    done = True
    for thread in threads:
        thread.join()


run(globals())
