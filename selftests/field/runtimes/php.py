# SPDX-License-Identifier: GPL-2.0-only
"""PHP's programs. It has no option that makes its collector run sooner."""

from catalog import Program

PROGRAMS = [
    Program("php-layers", "Imagick", "php", "layers.php"),
    Program("php-feeds", "DOM", "php", "feeds.php"),
]
