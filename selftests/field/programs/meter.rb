# SPDX-License-Identifier: GPL-2.0-only
# frozen_string_literal: true

# As meter.py. REPORT_BYTES=n tells Ruby of so many bytes for each item, as a binding could.
module Meter
  HEAP = ENV['BIG_HEAP'] && Array.new(2_000_000) { |n| [n] }

  def self.kib(key) = Integer(File.read('/proc/self/status')[/#{key}:\s+(\d+)/, 1])

  def self.figures(key) = [kib(key), Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID), GC.stat(:major_gc_count)]

  def self.report(bytes)
    require 'fiddle'
    @adjust ||= Fiddle::Function.new(Fiddle::Handle::DEFAULT['rb_gc_adjust_memory_usage'],
                                     [Fiddle::TYPE_SSIZE_T], Fiddle::TYPE_VOID, need_gvl: true)
    @adjust.call(Integer(bytes))
  end

  def self.count_item(number, every)
    GC.start if ENV['FORCE_GC'] && (number % every).zero?
    report(ENV['REPORT_BYTES']) if ENV['REPORT_BYTES']
  end

  def self.loop(count, every)
    File.write('/proc/self/clear_refs', '5')
    before = figures('VmRSS')
    1.upto(count * Integer(ENV.fetch('TIMES', 1))) do |i|
      yield i
      count_item(i, every)
    end
    excess, cpu, collections = figures('VmHWM').zip(before).map { |now, earlier| now - earlier }
    puts %({"excess": #{excess / 1024}, "cpu": #{cpu}, "collections": #{collections}})
  end
end
