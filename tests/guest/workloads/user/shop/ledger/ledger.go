// SPDX-License-Identifier: GPL-2.0

// Package ledger has functions whose names hold slashes, brackets and stars.
package ledger

type Book struct{ Sum int }

//go:noinline
func Add(a, b int) int { return a + b }

//go:noinline
func (b *Book) Post(n int) { b.Sum += n }

//go:noinline
func Double[T int | float64](n T) T { return n + n }
