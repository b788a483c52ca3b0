<?php

// SPDX-License-Identifier: GPL-2.0-only
// PHP's subject. ../subject.py describes the commands, and ../test_php.py uses some more.

$native = FFI::cdef(
    'void *block_new(bool); void block_free(void *); void native_report(const char *);
     void native_obey(const char *);',
    getenv('SUBJECT_NATIVE') . '/native.so'
);

// An object in a cycle, which only the collector frees.
$cycle = fn (callable $finalize) => new class ($finalize) {
    private object $me;

    public function __construct(private $finalize)
    {
        $this->me = $this;
    }

    public function __destruct()
    {
        ($this->finalize)();
    }
};

$block = function (bool $canary = false) use ($native, $cycle) {
    $block = $native->block_new($canary);
    return $cycle(fn () => $native->block_free($block));
};

$commands = [
    'churn' => function (int $count) use ($block) {
        while ($count--) {
            $block();
        }
    },
    'plant' => function () use ($block) {
        $canary = $block(true);
        gc_collect_cycles();
    },
    'handle' => function (bool $async) use ($native) {
        pcntl_async_signals($async);
        pcntl_signal(SIGUSR1, fn () => $native->native_report('signalled'));
    },
    'dispatch' => pcntl_signal_dispatch(...),
    'fatal' => fn () => $cycle(fn () => ini_set('memory_limit', '16M') . str_repeat('x', 1 << 30)),
    'throwing' => fn () => $cycle(fn () => throw new Exception('from a destructor')),
    'stop' => gc_disable(...),
    'turn' => fn () => usleep(10000),
    'generational' => fn () => null,
    'exit' => fn (int $status) => exit($status),
];

register_shutdown_function(fn () => $native->native_report('ending'));
$native->native_report('done');
while (($line = fgets(STDIN)) !== false) {
    $words = explode(' ', trim($line));
    $command = $commands[array_shift($words)] ?? fn () => $native->native_obey($line);
    $command(...$words);
    $native->native_report('done');
}
