#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
extmem-load --limit 256M --workers 4 --size 1M --lifetime 8 --cost 20ms --total 128M
