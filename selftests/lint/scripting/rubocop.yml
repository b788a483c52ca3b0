# SPDX-License-Identifier: GPL-2.0-only
AllCops:
  TargetRubyVersion: 3.1
  NewCops: disable
  SuggestExtensions: false
