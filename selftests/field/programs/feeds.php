<?php

// SPDX-License-Identifier: GPL-2.0-only
// A job and its handler point at each other, and so keep a tree of 3 MB in libxml2.

require 'meter.php';

$feed = '<feed>' . str_repeat('<entry id="1"><title>News</title></entry>', 5000) . '</feed>';

loop(300, 4, function () use ($feed) {
    $job = (object) ['document' => new DOMDocument()];
    $job->document->loadXML($feed);
    $job->onDone = fn () => $job->document->documentElement->tagName;
});
