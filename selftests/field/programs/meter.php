<?php

// SPDX-License-Identifier: GPL-2.0-only
// As meter.py.

function kib(string $key): int
{
    preg_match("/$key:\s+(\d+)/", file_get_contents('/proc/self/status'), $match);
    return (int) $match[1];
}

function cpuSeconds(): float
{
    $use = getrusage();
    return $use['ru_utime.tv_sec'] + $use['ru_stime.tv_sec']
        + ($use['ru_utime.tv_usec'] + $use['ru_stime.tv_usec']) / 1e6;
}

function loop(int $count, int $every, callable $item): void
{
    ini_set('memory_limit', '-1');
    for ($heap = []; getenv('BIG_HEAP') && count($heap) < 450000;) {
        $heap[] = [count($heap)];
    }
    file_put_contents('/proc/self/clear_refs', '5');
    [$rss, $cpu] = [kib('VmRSS'), cpuSeconds()];
    for ($i = 1; $i <= $count * (getenv('TIMES') ?: 1); $i++) {
        $item($i);
        if (getenv('FORCE_GC') && $i % $every === 0) {
            gc_collect_cycles();
        }
    }
    echo json_encode(['excess' => intdiv(kib('VmHWM') - $rss, 1024), 'cpu' => cpuSeconds() - $cpu]), "\n";
}
