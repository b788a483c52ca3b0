# SPDX-License-Identifier: GPL-2.0-only
# frozen_string_literal: true

# Ruby's subject. ../subject.py describes the commands, and ../test_ruby.py uses some more.
require 'fiddle'

NATIVE = Fiddle.dlopen("#{ENV.fetch('SUBJECT_NATIVE')}/native.so")

def native(name, argument, result)
  Fiddle::Function.new(NATIVE[name], [argument], result, need_gvl: true)
end

BLOCK_NEW = native('block_new', Fiddle::TYPE_INT, Fiddle::TYPE_UINTPTR_T)
REPORT = native('native_report', Fiddle::TYPE_VOIDP, Fiddle::TYPE_VOID)
OBEY = native('native_obey', Fiddle::TYPE_VOIDP, Fiddle::TYPE_VOID)
ADJUST = Fiddle::Function.new(Fiddle::Handle::DEFAULT['rb_gc_adjust_memory_usage'],
                              [Fiddle::TYPE_SSIZE_T], Fiddle::TYPE_VOID, need_gvl: true)
BLOCK_BYTES = 2 << 20

def block(canary = 0) = Fiddle::Pointer.new(BLOCK_NEW.call(canary), 0, NATIVE['block_free'])

def churn(count) = Integer(count).times { block }

def worker(blocks, idles:)
  Thread.new do
    yield if block_given?
    churn(blocks)
    REPORT.call('worked')
    sleep if idles
  end
end

# Ruby runs finalizers on whichever thread is next. So each worker has allocated before any makes
# garbage, and by then the main thread only waits.
def threads(count, blocks)
  first_blocks = Queue.new
  gate = Queue.new
  workers = Array.new(Integer(count)) { worker(blocks, idles: false) { first_blocks.push(block) && gate.pop } }
  Thread.pass until gate.num_waiting == workers.size
  gate.close
  workers.each(&:join)
end

# Ruby takes any word on a stack for a reference, so the canary lives on a stack that ends.
def plant
  Fiber.new do
    held = [block(1)]
    GC.start
    held.clear
  end.resume
end

def fork_and_wait
  child = fork
  raise 'the child failed' if child && !Process.wait2(child).last.success?
end

# Blocks of which the binding tells Ruby. It looks at its count when it next allocates.
def reported(count)
  Integer(count).times do
    ADJUST.call(BLOCK_BYTES)
    [block, 'x' * 1000]
  end
end

# Each thread makes garbage until the exception reaches it, so a lost one is a hang.
def interrupted(count)
  Integer(count).times do
    made = 0
    thread = Thread.new { loop { block.then { made += 1 } } }
    sleep 0.001 while made.zero?
    thread.raise(StopIteration)
    thread.join
  end
end

def ractor
  Warning[:experimental] = false
  Ractor.new { loop { Array.new(100) { 'x' * 100 }.then { sleep 0.001 } } }
end

COMMANDS = {
  'strings' => ->(count) { Integer(count).times { 'x' * BLOCK_BYTES } },
  'reported' => method(:reported),
  'interrupted' => method(:interrupted),
  'ractor' => method(:ractor),
  'at_exit' => ->(blocks) { at_exit { worker(blocks, idles: false).join } },
  'churn' => method(:churn),
  'plant' => method(:plant),
  'fork' => method(:fork_and_wait),
  'threads' => method(:threads),
  'background' => ->(blocks) { worker(blocks, idles: true) },
  'stop' => -> { GC.disable },
  'turn' => -> { sleep 0.01 },
  'generational' => -> {},
  'exit' => ->(status) { exit Integer(status) }
}.freeze

GC.start
REPORT.call('done')
$stdin.each_line do |line|
  verb, *words = line.split
  COMMANDS.key?(verb) ? COMMANDS[verb].call(*words) : OBEY.call(line)
  REPORT.call('done')
end
