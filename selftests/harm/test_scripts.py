# SPDX-License-Identifier: GPL-2.0-only
"""The three script APIs agree."""

import pytest
from drivers import DRIVERS
from program import output

LUA = pytest.mark.only(condition=lambda driver: driver.subject.endswith(".lua"))

RESIZE = {
    ".py": ["-c", """if True:
        import extmem
        class Image: pass
        image = Image()
        for size in (100, "photo"), (60,), (0,), (30, "icon"), (20,):
            extmem.set_size(image, *size)
            print(*(f"{name}={of['bytes']}" for name, of in extmem.stats()["types"].items() if of["bytes"]))
        """],
    ".js": ["-e", """
        const extmem = require('extmem'), image = new (class Image {})();
        for (const size of [[100, 'photo'], [60], [0], [30, 'icon'], [20]]) {
          extmem.setSize(image, ...size);
          const used = Object.entries(extmem.stats().types).filter(([, of]) => of.bytes);
          console.log(used.map(([name, of]) => `${name}=${of.bytes}`).join(' '));
        }"""],
    ".lua": ["-e", """
        local extmem, image = require "extmem", setmetatable({}, { __name = "Image" })
        for _, size in ipairs { { 100, "photo" }, { 60 }, { 0 }, { 30, "icon" }, { 20 } } do
            extmem.set_size(image, size[1], size[2])
            for name, of in pairs(extmem.stats().types) do
                io.write(of.bytes > 0 and ("%s=%d "):format(name, of.bytes) or "")
            end
        end"""],
}


def script(driver, *arguments, **env):
    return output(driver.command("plain", *arguments), **env).split()


@pytest.mark.only(condition=lambda driver: driver.subject.removeprefix("subject") in RESIZE)
def test_resizing_keeps_an_object_s_type(driver):
    shown = script(driver, *RESIZE[driver.subject.removeprefix("subject")])
    assert shown == ["photo=100", "photo=60", "icon=30", "icon=20"]


def test_node_s_reserve_collects_and_says_whether_the_bytes_fit():
    assert script(DRIVERS["node"], "-e", """
        const { reserve, setSize, stats } = require('extmem');
        const MiB = 2 ** 20;
        globalThis.kept = {};
        (() => setSize(globalThis.kept, 150 * MiB))();
        console.log(reserve(MiB), reserve(150 * MiB));
        globalThis.kept = null;
        console.log(reserve(150 * MiB), stats().bytes, reserve(2 ** 46));
        for (const wrong of [-1, 1.5, '5', undefined])
          try { reserve(wrong) } catch (error) { console.log(error.name) }
        """, EXTMEM_BUDGET="256m") == ["true", "false", "true", "0", "false",
                                       "RangeError", "RangeError", "TypeError", "TypeError"]


LUA_PRESSURE = """
    local extmem, heard = require "extmem", {}
    local function press_until(condition)
        local fifo = assert(io.open(os.getenv("MEMORY_PRESSURE_WATCH"), "w"))
        fifo:write("x")
        fifo:close()
        repeat extmem.sleep(0.005) until condition()
    end
    table.insert(extmem.pressure_callbacks, function(reason, level)
        heard[#heard + 1] = reason .. " " .. level
    end)
    """


@LUA
def test_what_a_lua_pressure_callback_drops_is_collected(driver):
    assert script(driver, "-e", LUA_PRESSURE + """
        local cache = { extmem.set_size({}, 2^20) }
        table.insert(extmem.pressure_callbacks, function() cache[1] = nil end)
        press_until(function() return extmem.stats().collections > 0 end)
        print(extmem.stats().bytes, table.concat(heard, " "))
        """) == ["0", "systemd", "moderate"]


@LUA
def test_lua_pressure_callbacks_hear_nothing_of_ordinary_growth(driver):
    assert script(driver, "-e", LUA_PRESSURE + """
        for _ = 1, 200 do extmem.set_size({}, 2^20) end
        print(extmem.stats().collections > 0, #heard)
        """) == ["true", "0"]


@LUA
def test_a_failing_lua_pressure_callback_stops_neither_the_rest_nor_the_program(driver):
    program = LUA_PRESSURE + """
        table.insert(extmem.pressure_callbacks, 1, function() error("broken") end)
        press_until(function() return extmem.stats().collections > 0 end)
        print("heard", #heard)"""
    command = ["sh", "-c", 'exec "$@" 2>/dev/null', "sh", *driver.command("plain", "-e", program)]
    assert output(command).split() == ["heard", "1"]
