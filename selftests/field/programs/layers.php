<?php

// SPDX-License-Identifier: GPL-2.0-only
// An image and its layers point at each other, and so keep 2 MB of ImageMagick's pixels.

require 'meter.php';

loop(300, 4, function () {
    $photo = (object) ['pixels' => new Imagick()];
    $photo->pixels->newImage(500, 500, 'teal');
    $photo->layers = (object) ['owner' => $photo];
});
