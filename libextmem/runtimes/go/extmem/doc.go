// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause

// Package extmem lets "extmemctl run" collect the native garbage of a program that uses cgo.
// Import it for its effect:
//
//	import _ "extmem"
//
// It links no library, and does nothing unless the process has extmem's preload.
package extmem
